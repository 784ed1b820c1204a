// Package examples_test runs every example as a newcomer would: with a freshly
// built atfrun, and with no ATF to be found.
package examples_test

import (
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// counts are what a suite must show beyond being green.
type counts struct{ hangs, leaks int }

func TestExamples(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the examples use POSIX tools")
	}
	m := newMachine(t)
	examples := map[string]func(*testing.T){
		"shell":    m.underEachShell("shell", counts{hangs: 1}),
		"daemon":   m.daemon,
		"hangs":    m.hangs,
		"sharding": m.underEachShell("sharding", counts{}), // and testdata/script/parallel.txtar
		"redis":    m.redis,
		"go":       m.goProgram,
		"c":        m.cProgram,
		"driver":   m.driverProgram,
		"killtree": m.killtreeProgram,
	}
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		t.Run(entry.Name(), func(t *testing.T) {
			t.Parallel()
			test := examples[entry.Name()]
			if test == nil {
				t.Fatal("no test runs this example")
			}
			test(t)
		})
	}
}

// A machine has atfrun, and a PATH with all that ours has except ATF and Kyua.
type machine struct{ atfrun, path string }

func newMachine(t *testing.T) machine {
	m := machine{atfrun: testenv.Atfrun(t), path: t.TempDir()}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if name := entry.Name(); !strings.HasPrefix(name, "atf") && name != "kyua" {
				_ = os.Symlink(filepath.Join(dir, name), filepath.Join(m.path, name)) // the first of a name wins
			}
		}
	}
	return m
}

func (m machine) underEachShell(dir string, want counts, filters ...string) func(*testing.T) {
	return func(t *testing.T) {
		for _, name := range []string{"sh", "bash", "dash", "mksh", "busybox"} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				if _, err := exec.LookPath(name); err != nil && runtime.GOOS != "linux" {
					t.Skip(name + " is not installed")
				}
				shell := testenv.Peer(t, name)
				if target, _ := os.Readlink(shell); name == "sh" && target != "" {
					t.Skipf("sh is %s", target)
				}
				if name == "busybox" {
					ash := filepath.Join(t.TempDir(), "ash")
					if err := os.Symlink(shell, ash); err != nil {
						t.Fatal(err)
					}
					shell = ash
				}
				m.runSuite(t, dir, shell, want, filters...)
			})
		}
	}
}

func (m machine) daemon(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil {
		testenv.Peer(t, "perl")
	}
	m.underEachShell("daemon", counts{hangs: 1})(t)
}

func (m machine) redis(t *testing.T) {
	testenv.Peer(t, "redis-server")
	// The example's own port may be in use on this machine.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	dir := copyOf(t, "redis")
	project := filepath.Join(dir, "atfrun.toml")
	text, err := os.ReadFile(project)
	if err == nil {
		err = os.WriteFile(project, []byte(strings.ReplaceAll(string(text), "6390", port)), 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
	m.runSuite(t, dir, "", counts{})
	if connection, err := net.Dial("tcp", listener.Addr().String()); err == nil {
		connection.Close()
		t.Error("the server outlived the run")
	}
}

func (m machine) goProgram(t *testing.T) {
	dir := copyOf(t, "go")
	testenv.Build(t, "examples/go", filepath.Join(dir, "t_example"))
	m.runSuite(t, dir, "", counts{hangs: 1})
}

func (m machine) cProgram(t *testing.T) {
	cc := testenv.Peer(t, "cc")
	probe := exec.Command(cc, "-E", "-")
	probe.Stdin = strings.NewReader("#include <atf-c.h>\n")
	if probe.Run() != nil {
		testenv.Missing(t, "atf-c.h is not installed")
	}
	dir := copyOf(t, "c")
	run(t, exec.Command(cc, "-o", filepath.Join(dir, "t_example"), "c/t_example.c", "-latf-c"))
	m.runSuite(t, dir, "", counts{hangs: 1})
}

func (m machine) driverProgram(t *testing.T) {
	program, stored := filepath.Join(t.TempDir(), "driver"), t.TempDir()
	testenv.Build(t, "examples/driver", program)
	cmd := exec.Command(program, "shell", stored)
	cmd.Env = append(os.Environ(), "PATH="+m.path, "ATF_SHELL=")
	m.checkStored(t, stored, run(t, cmd), "", counts{hangs: 1})
}

func (m machine) killtreeProgram(t *testing.T) {
	if runtime.GOOS == "darwin" {
		if terminal, err := os.Open("/dev/tty"); err == nil {
			terminal.Close()
			t.Skip("on a terminal an orphan is known by its environment alone, and macOS hides sleep's")
		}
	}
	program := filepath.Join(t.TempDir(), "killtree")
	testenv.Build(t, "examples/killtree", program)
	out := run(t, exec.Command(program, "sh", "-c", "(sleep 60 &); sleep 60"))
	if strings.Count(out, "killed sleep") != 2 || strings.Contains(out, "could not end") {
		t.Errorf("want both sleeps killed, got:\n%s", out)
	}
}

func (m machine) runSuite(t *testing.T, dir, shell string, want counts, filters ...string) {
	stored := t.TempDir()
	cmd := exec.Command(m.atfrun, append([]string{"test", "-c", "none", "-k", dir, "-j", "4", "-r", stored}, filters...)...)
	cmd.Env = append(os.Environ(), "PATH="+m.path, "ATF_SHELL="+shell)
	m.checkStored(t, stored, run(t, cmd), shell, want)
}

// checkStored reads a run back with "atfrun report", which fails unless the run
// is complete and green.
func (m machine) checkStored(t *testing.T, stored, console, shell string, want counts) {
	var document struct {
		Cases []struct {
			ID, Verdict, Interpreter string
			TimedOut                 bool `json:"timed_out"`
			Leaks                    []struct{ PID int }
		}
	}
	if err := json.Unmarshal([]byte(run(t, exec.Command(m.atfrun, "report", "-f", "json", stored))), &document); err != nil {
		t.Fatal(err)
	}
	var got counts
	var verdicts []string
	for _, c := range document.Cases {
		verdicts = append(verdicts, c.Verdict)
		got.leaks += len(c.Leaks)
		if c.TimedOut {
			got.hangs++
		}
		if c.Verdict == "passed" && !strings.Contains(c.Interpreter, shell) {
			t.Errorf("%s ran under %q, want %s", c.ID, c.Interpreter, shell)
		}
	}
	if got != want || !slices.Contains(verdicts, "passed") {
		t.Errorf("got %+v, want %+v and a pass:\n%s", got, want, console)
	}
}

func copyOf(t *testing.T, example string) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(example)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}
