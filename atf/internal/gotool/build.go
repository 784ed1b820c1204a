package gotool

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/helper"
)

// The tests are built by "go test -exec HELPER". The helper takes each binary in place of
// running it, and prints how it was to be run. Unlike "go test -c", that takes packages of
// the same name at once, and says which failure kept which package from being built.

// noTimeout keeps the go command from passing its default on.
const noTimeout = "timeout=0s"

// Build returns the command that builds the packages' tests and moves them into dir,
// where its temporary files go too.
func Build(dir string, flags, importPaths []string) (*exec.Cmd, error) {
	argv, err := helper.Argv(helper.TakeGoTest)
	if err != nil {
		return nil, err
	}
	argv = append(argv, dir)
	for i, word := range argv { // the go command knows two kinds of quote, and no escape
		if argv[i] = `"` + word + `"`; strings.Contains(word, `"`) {
			argv[i] = "'" + word + "'"
		}
	}
	cmd := Command(slices.Concat([]string{"test"}, importPaths, []string{"-json", "-" + noTimeout, "-exec", strings.Join(argv, " ")}, flags)...)
	for _, name := range []string{"GOTMPDIR", "TMPDIR", "TMP"} {
		cmd.Env = append(cmd.Env, name+"="+dir)
	}
	return cmd, nil
}

// A Binary is how "go test" would have run a package's tests.
type Binary struct {
	Path      string
	Args, Env []string
}

// TakeMain is the main function of the helper. Its arguments are the directory to move the
// binary into, the binary, and the binary's arguments.
func TakeMain(args []string) int {
	if err := take(args); err != nil {
		fmt.Fprintln(os.Stderr, "atfrun:", err)
		return 1
	}
	return 0
}

func take(args []string) error {
	if len(args) < 2 {
		return os.ErrInvalid
	}
	dir, err := os.MkdirTemp(args[0], "")
	if err != nil {
		return err
	}
	binary := Binary{Path: filepath.Join(dir, filepath.Base(args[1])), Env: []string{"PATH=" + os.Getenv("PATH")}}
	binary.Args = slices.DeleteFunc(args[2:], func(arg string) bool {
		return arg == "-test."+noTimeout || flagName(arg) == "test.gocoverdir" // which is about to be removed
	})
	// A case may run as another user.
	if err := cmp.Or(os.Chmod(dir, 0o755), os.Rename(args[1], binary.Path), os.Chmod(binary.Path, 0o755)); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(binary)
}

// A Result is the result of building one package's tests. If it has neither field, it has no test files.
type Result struct {
	Binary *Binary
	// Failure is what the compiler, the linker or vet said.
	Failure string
}

// maxFailure is how much is kept of the output for one package.
const maxFailure = 256 << 10

// A BuildLog is what a [Build] command printed.
type BuildLog struct {
	stderr string
	// output holds what was printed for each package, and buildOutput for each step of the build.
	output, buildOutput map[string]string
	ends                map[string]event
}

type event struct{ Action, Package, ImportPath, Output, FailedBuild string }

// ReadBuild reads what a [Build] command printed.
func ReadBuild(stdout io.Reader, stderr string) BuildLog {
	log := BuildLog{stderr: stderr, output: map[string]string{}, buildOutput: map[string]string{}, ends: map[string]event{}}
	add := func(texts map[string]string, key, text string) {
		if len(texts[key]) < maxFailure {
			texts[key] += text
		}
	}
	lines := bufio.NewScanner(stdout)
	for lines.Buffer(nil, 16<<20); lines.Scan(); { // a package whose end is not read has failed
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			continue // Go before 1.24 reports a failed build in plain text, and on stderr
		}
		switch e.Action {
		case "build-output":
			add(log.buildOutput, e.ImportPath, e.Output)
		case "output":
			add(log.output, e.Package, e.Output)
		case "pass", "skip", "fail":
			log.ends[e.Package] = e
		}
	}
	return log
}

// Result returns the result for a package.
func (log BuildLog) Result(importPath string) Result {
	end, output := log.ends[importPath], log.output[importPath]
	var binary Binary
	start := strings.Index(output, `{"Path":`) // the helper's stderr is mixed in, and GODEBUG may fill that
	switch {
	case end.Action == "pass" && start >= 0 && json.NewDecoder(strings.NewReader(output[start:])).Decode(&binary) == nil:
		return Result{Binary: &binary}
	case end.Action == "skip", end.Action == "pass" && strings.HasPrefix(output, "\t"+importPath+"\t\tcoverage:"): // under -cover
		return Result{}
	}
	return Result{Failure: cmp.Or(log.buildOutput[end.FailedBuild], log.stderr+output, "go test reported no result for this package")}
}
