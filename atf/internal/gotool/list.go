// Package gotool has the command lines with which atfrun asks the go command to find
// packages and build their tests, and reads the answers. Its callers start the processes.
package gotool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// noTelemetryChild keeps the go command from starting the daemon that uploads its counters.
// It does that once a day for each home directory. Every case has a new one, so every case
// that runs the go command would leak that daemon.
const noTelemetryChild = "GO_TELEMETRY_CHILD=2"

// Command returns the go command with those arguments, in the user's own environment.
func Command(args ...string) *exec.Cmd {
	cmd := exec.Command("go", args...) //nolint:noctx // the caller ends its whole tree
	cmd.Env = append(os.Environ(), noTelemetryChild)
	return cmd
}

// A Package is one entry of "go list". One that stands for a bad pattern has no Dir.
type Package struct {
	ImportPath, Dir string
	Standard        bool
	// Match holds the patterns that it matches, if they were given in their cleanest form.
	Match []string
	Error *struct{ Pos, Err string }
}

// Failure returns the package's error as the go command would print it, or "".
func (p Package) Failure() string {
	if p.Error == nil {
		return ""
	}
	return strings.TrimPrefix(p.Error.Pos+": "+p.Error.Err+"\n", ": ")
}

// HasGoFiles reports whether dir may be a package's.
func HasGoFiles(dir string) bool {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() { // opening a FIFO would wait
		return false
	}
	entries, _ := os.ReadDir(dir) // what cannot be read is no package
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return strings.HasSuffix(entry.Name(), ".go") })
}

// selectingFlags are the build flags that bear on which packages there are. "go list"
// refuses some of the others.
var selectingFlags = []string{"asan", "compiler", "mod", "modfile", "msan", "overlay", "race", "tags"}

// A RunFunc runs a command, and returns its stdout.
type RunFunc func(*exec.Cmd) ([]byte, error)

// List returns the packages that patterns match under those flags of "go test".
func List(run RunFunc, flags, patterns []string) (packages []Package, err error) {
	flags = slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return !slices.Contains(selectingFlags, flagName(flag)) })
	printed, err := run(Command(slices.Concat([]string{"list", "-e", "-find", "-json=ImportPath,Dir,Standard,Match,Error"}, flags, patterns)...))
	if err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(bytes.NewReader(printed)); ; {
		var p Package
		if err := decoder.Decode(&p); errors.Is(err, io.EOF) {
			return packages, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading what go list printed: %w", err)
		}
		packages = append(packages, p)
	}
}

func flagName(flag string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
	return name
}

// CheckFlag refuses what is not one flag, and the flags that would keep [Build] from working.
func CheckFlag(flag string) error {
	switch name := flagName(flag); {
	case !strings.HasPrefix(flag, "-") || name == "" || strings.Contains(name, " ") || name == "tags" && !strings.Contains(flag, "="):
		return errors.New("want one flag with its value, such as -race or -tags=a,b")
	case slices.Contains([]string{"C", "args", "c", "exec", "json", "n", "o"}, name):
		return errors.New("atfrun has to choose that itself")
	}
	return nil
}

// Environment returns what a test would have under "go test", and other cases lack: the
// user's locale, and the settings that the go command finds through the home directory.
// The go command finds the module cache through those.
func Environment(run RunFunc) ([]string, error) {
	names := []string{"GOCACHE", "GOENV", "GOPATH"}
	printed, err := run(Command(append([]string{"env", "-json"}, names...)...))
	if err != nil {
		return nil, err
	}
	var values map[string]string
	if err := json.Unmarshal(printed, &values); err != nil {
		return nil, fmt.Errorf("reading what go env printed: %w", err)
	}
	env := []string{noTelemetryChild}
	for _, name := range names {
		if values[name] != "" {
			env = append(env, name+"="+values[name])
		}
	}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name == "TZ" || name == "LANG" || strings.HasPrefix(name, "LC_") {
			env = append(env, entry)
		}
	}
	return env, nil
}
