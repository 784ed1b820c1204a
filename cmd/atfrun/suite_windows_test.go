package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/atf"
	"github.com/atfrun/atfrun/proclist"
)

// A copy of the test binary is the Go program of a suite made for Windows.
func init() {
	if filepath.Base(os.Args[0]) == "t_go.exe" {
		goProgram()
		os.Exit(0)
	}
}

func goProgram() {
	fixture := func(verb string, files ...string) func(*atf.T) {
		return func(t *atf.T) {
			args := []string{verb}
			for _, name := range files {
				args = append(args, filepath.Join(t.SrcDir(), name))
			}
			if err := exec.Command("fixture", args...).Run(); err != nil {
				t.Fatal(err)
			}
		}
	}
	atf.Main(
		atf.Case{Name: "hangs", Body: fixture("parent", "go.root", "go.child")},
		atf.Case{Name: "leaks", Body: fixture("daemon", "go.leak")},
		// The name is a device's, and so cannot be a file's.
		atf.Case{Name: "nul", Body: func(t *atf.T) {
			here, _ := os.Getwd()
			if home, _ := os.UserHomeDir(); home != here || os.TempDir() != here {
				t.Errorf("in %s, home is %s and temporary files go to %s", here, home, os.TempDir())
			}
		}},
	)
}

// A windowsSuite is a directory with a space and an accent in its name.
type windowsSuite struct {
	*testing.T
	dir string
}

func newWindowsSuite(t *testing.T) windowsSuite {
	s := windowsSuite{t, filepath.Join(t.TempDir(), "é suite")}
	self, err := os.Executable()
	s.check(errors.Join(err, os.MkdirAll(s.path("tmp"), 0o755)))
	binary, err := os.ReadFile(self)
	s.check(err)
	for name, content := range map[string]string{
		"t_go.exe": string(binary),
		"Kyuafile": "syntax(2)\r\ntest_suite('windows')\r\n" +
			"atf_test_program{name='t_go'}\r\nplain_test_program{name='t_batch'}\r\n" +
			"tap_test_program{name='t_tap'}\r\natf_test_program{name='t_shell'}\r\n",
		"t_batch.cmd": "@echo from a batch file\r\n@exit /b 3\r\n",
		"t_tap.bat":   "@echo 1..1\r\n@echo ok 1\r\n",
		"t_shell": "#!/usr/bin/env atf-sh\natf_test_case leaks\n" +
			"leaks_body() { atf_check fixture exit 0; fixture daemon \"$(atf_get_srcdir)/shell.leak\"; }\n" +
			"atf_init_test_cases() { atf_add_test_case leaks; }\n",
	} {
		s.check(os.WriteFile(s.path(name), []byte(content), 0o755))
	}
	t.Setenv(inScript, "yes")
	t.Setenv("TMP", s.path("tmp"))
	t.Chdir(s.dir)
	return s
}

func (s windowsSuite) path(name string) string { return filepath.Join(s.dir, name) }

func (s windowsSuite) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s windowsSuite) state(pidFile string) (proclist.ID, string) {
	s.Helper()
	var id proclist.ID
	text, err := os.ReadFile(s.path(pidFile))
	s.check(err)
	_, err = fmt.Sscan(string(text), &id.PID, &id.Start)
	s.check(err)
	return id, stateOfProcess(id)
}

func (s windowsSuite) allGone(pidFiles ...string) error {
	for _, name := range pidFiles {
		if _, state := s.state(name); state != "gone" {
			return fmt.Errorf("the process of %s is %s", name, state)
		}
	}
	return nil
}

func (s windowsSuite) wantNoScratch() {
	s.Helper()
	if left, err := os.ReadDir(s.path("tmp")); len(left) > 0 || err != nil {
		s.Errorf("left behind: %v, %v", left, err)
	}
}

func TestWindowsSuiteOfThreeLanguages(t *testing.T) {
	s := newWindowsSuite(t)
	// Only the hang gets a short deadline, and the filter has a drive letter.
	hang, _ := exec.Command("atfrun", "test", "-r", "hang", "--timeout", "5", s.path("t_go")+":hangs").CombinedOutput()
	rest, _ := exec.Command("atfrun", "test", "-r", "rest", "-j", "2", "--exclude", "t_go:hangs").CombinedOutput()
	t.Logf("%s%s", hang, rest)
	s.check(s.allGone("go.root", "go.child", "go.leak", "shell.leak"))
	s.wantNoScratch()
	if child, _ := s.state("go.child"); !strings.Contains(string(hang), fmt.Sprintf(" %d ", child.PID)) {
		t.Errorf("the hang report lacks process %d", child.PID)
	}

	var got []string
	for _, run := range []string{"hang", "rest"} {
		text, _ := exec.Command("atfrun", "report", "-r", run, "--format", "json").Output()
		var document struct {
			Cases []struct {
				ID, Verdict, Strategy string
				Leaks                 []struct{ Exe string }
			}
		}
		s.check(json.Unmarshal(text, &document))
		for _, c := range document.Cases {
			line := c.ID + " " + c.Verdict + " " + c.Strategy
			for _, leak := range c.Leaks {
				line += " " + filepath.Base(leak.Exe)
			}
			got = append(got, line)
		}
	}
	want := []string{
		"t_batch:main failed job", "t_go:hangs broken job", "t_go:leaks passed job fixture.exe",
		"t_go:nul passed job", "t_shell:leaks passed job fixture.exe", "t_tap:main passed job",
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWindowsTreeDiesWhenTheRunnerIsTerminated(t *testing.T) {
	s := newWindowsSuite(t)
	runner := exec.Command("atfrun", "test", "-r", "first", "t_go:hangs")
	s.check(runner.Start())
	defer runner.Process.Kill() //nolint:errcheck // only a failure leaves it running
	s.check(awaitFile(s.path("go.root")))
	if s.allGone("go.root") == nil || s.allGone("go.child") == nil {
		t.Fatal("there was nothing to kill")
	}
	s.check(runner.Process.Kill())
	_ = runner.Wait() // it was killed
	s.check(eventually(func() error { return s.allGone("go.root", "go.child") }))

	// The next run sweeps up after it.
	s.check(exec.Command("atfrun", "test", "-r", "second", "t_tap").Run())
	s.wantNoScratch()
}
