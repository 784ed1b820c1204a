//go:build unix

// Package differential runs real test programs under the real atfrun, and under
// kyua wherever kyua knows their kind, and holds the verdicts against each other.
//
// So that two runners cannot agree on a fixture that has rotted, the name of
// each case, or of its program, starts with the verdict that kyua gives it.
package differential

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A suite is a directory that programs are added to.
type suite struct {
	*testing.T
	dir string
	// kyuafile and config are the lines of those files.
	kyuafile, config []string
	// env is added to the runner's environment.
	env []string
	// parallelKyua lets kyua use the parallelism of config. Otherwise it runs one case at a
	// time, since it sometimes crashes when a case times out beside others.
	parallelKyua bool
}

func newSuite(t *testing.T) *suite {
	t.Parallel()
	s := &suite{
		T:        t,
		dir:      filepath.Join(testenv.Shared(t), filepath.Base(t.Name())),
		kyuafile: []string{"syntax(2)", "test_suite('s')"},
		// Enough at once that the deadlines do not add up under atfrun.
		config: []string{"syntax(2)", "parallelism = 8", "architecture = 'arch'", "platform = 'machine'"},
	}
	s.must(errors.Join(os.Mkdir(s.dir, 0o755), os.Chmod(s.dir, 0o755)))
	t.Cleanup(func() { s.must(os.RemoveAll(s.dir)) })
	return s
}

func (s *suite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *suite) path(name string) string { return filepath.Join(s.dir, name) }

// write keeps forks out: one would hold the file open, and so make it busy.
func (s *suite) write(name, content string, mode os.FileMode) {
	s.Helper()
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	s.must(errors.Join(os.WriteFile(s.path(name), []byte(content), mode), os.Chmod(s.path(name), mode)))
}

// register adds a program of a kind to the Kyuafile.
func (s *suite) register(kind, name string, properties ...string) {
	s.kyuafile = append(s.kyuafile, fmt.Sprintf("%s_test_program{name='%s', %s}", kind, name, strings.Join(properties, ", ")))
}

// script adds a program for /bin/sh.
func (s *suite) script(kind, name, commands string, properties ...string) {
	s.write(name, "#!/bin/sh\n"+commands+"\n", 0o755)
	s.register(kind, name, properties...)
}

// copy adds a script from testdata.
func (s *suite) copy(kind, name string) {
	content, err := os.ReadFile(filepath.Join("testdata", name))
	s.must(err)
	s.write(name, string(content), 0o755)
	s.register(kind, name)
}

// compile adds a program from a source file in testdata and the libraries that
// go with a header.
func (s *suite) compile(kind, source, header string, libraries ...string) {
	s.Helper()
	name, language, _ := strings.Cut(source, ".")
	compiler := "cc"
	if language == "cc" {
		compiler, language = "c++", "c++"
	}
	s.needHeader(compiler, language, header)
	s.tool(compiler, append([]string{"-o", s.path(name), filepath.Join("testdata", source)}, libraries...)...)
	s.register(kind, name)
}

func (s *suite) needHeader(compiler, language, header string) {
	s.Helper()
	probe := exec.Command(testenv.Peer(s, compiler), "-M", "-x", language, "-")
	if probe.Stdin = strings.NewReader("#include <" + header + ">\n"); probe.Run() != nil {
		testenv.Missing(s, header+" is not installed")
	}
}

func (s *suite) tool(name string, args ...string) {
	s.Helper()
	if output, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		s.Fatalf("%s: %v\n%s", name, err, output)
	}
}

// disorder is the state that a runner is started in, and must not pass on.
const disorder = `umask 077; ulimit -S -c 0; trap '' HUP QUIT USR1 PIPE; exec "$@"`

// run returns a runner's stdout. Status 1 only means that a verdict was bad.
func (s *suite) run(runner string, args ...string) string {
	s.Helper()
	s.write("Kyuafile", strings.Join(s.kyuafile, "\n")+"\n", 0o644)
	s.write("kyua.conf", strings.Join(s.config, "\n")+"\n", 0o644)
	var stdout, stderr strings.Builder
	cmd := exec.Command("/bin/sh", append([]string{"-c", disorder, "sh", runner}, args...)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.dir, strings.NewReader("input\n"), &stdout, &stderr
	cmd.Env = append(os.Environ(), "HOME="+s.TempDir(), "TZ=Asia/Tokyo", "LANG=C", "LC_ALL=C", "LC_TIME=C", "LANGUAGE=kept")
	cmd.Env = append(cmd.Env, s.env...)
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 {
		s.Fatalf("%s %q: %v\n%s%s", runner, args, err, &stdout, &stderr)
	}
	return stdout.String()
}

// verdicts holds "VERDICT: REASON" by case.
type verdicts map[string]string

func (s *suite) underKyua() verdicts {
	s.Helper()
	options := []string{"--config=kyua.conf"}
	if !s.parallelKyua {
		options = append(options, "-v", "parallelism=1")
	}
	stdout := s.run(testenv.Peer(s, "kyua"), append(options, "test", "-r", filepath.Join(s.TempDir(), "results"))...)
	all := verdicts{}
	for _, match := range regexp.MustCompile(`(?m)^(\S+)  ->  (.*)  \[[0-9.]+s\]$`).FindAllStringSubmatch(stdout, -1) {
		all[match[1]] = match[2]
	}
	return all
}

// underAtfrun also returns each case's details, one to a line.
func (s *suite) underAtfrun(args ...string) (all verdicts, details map[string]string) {
	s.Helper()
	atfrun := testenv.Atfrun(s.T)
	results := filepath.Join(s.TempDir(), "results")
	s.run(atfrun, append([]string{"test", "--config=kyua.conf", "-r", results}, args...)...)
	var report struct {
		Complete bool
		Cases    []struct {
			ID, Verdict, Reason string
			Details             []string
		}
	}
	s.must(json.Unmarshal([]byte(s.run(atfrun, "report", "-r", results, "--format", "json")), &report))
	if !report.Complete {
		s.Error("the run is incomplete")
	}
	all, details = verdicts{}, map[string]string{}
	for _, c := range report.Cases {
		all[c.ID], details[c.ID] = c.Verdict, strings.Join(c.Details, "\n")
		if c.Reason != "" {
			all[c.ID] += ": " + c.Reason
		}
	}
	return all, details
}
