package shell

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/atf/check"
	"github.com/atfrun/atfrun/internal/msys"
)

// TestMain makes the test binary what the package asks its host to be.
func TestMain(m *testing.M) {
	name, command := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"), ""
	if len(os.Args) > 1 {
		command = os.Args[1]
	}
	switch {
	case name == "atf-check":
		os.Exit(check.Main(os.Args[1:]))
	case name == "atf-sh":
		os.Exit(Main(os.Args[1:]))
	case name == "sh": // stands in for a real one on Windows
		os.Exit(Main(append([]string{"--embedded"}, os.Args[1:]...)))
	case command == "check":
		os.Exit(check.Main(os.Args[2:]))
	case command == "sh":
		os.Exit(Main(os.Args[2:]))
	}
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	os.Setenv("__RUNNING_INSIDE_ATF_RUN", "internal-yes-value")
	os.Unsetenv("ATF_SHELL")
	os.Exit(m.Run())
}

const atfShLine = "#! /usr/bin/env atf-sh\n"

// program returns a test program whose one case, t, has the given body.
func program(top, body string) string {
	return atfShLine + "atf_test_case t cleanup\nt_body() {\n" + body + "\n}\n" +
		"atf_init_test_cases() { atf_add_test_case t; }\n" + top + "\n"
}

func writeScript(t *testing.T, dir, content string) string {
	t.Helper()
	path := filepath.Join(dir, "prog")
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(path, []byte(content), 0o755)); err != nil {
		t.Fatal(err)
	}
	return path
}

func self(t *testing.T) string {
	t.Helper()
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func launched(t *testing.T, l *Launcher, script string) *exec.Cmd {
	t.Helper()
	launch, ok, err := l.Launch(script)
	if !ok || err != nil {
		t.Fatalf("Launch: %v, %v", ok, err)
	}
	return &exec.Cmd{Path: launch.Path, Args: launch.Args, Env: append(os.Environ(), launch.Env...)}
}

type outcome struct {
	code           int
	stdout, stderr string
	result         string
}

// invoke runs a program in an empty directory, with a result file outside it.
func invoke(t *testing.T, cmd *exec.Cmd, args ...string) outcome {
	t.Helper()
	dir := t.TempDir()
	resultFile := filepath.Join(dir, "result")
	if cmd.Dir == "" {
		cmd.Dir = filepath.Join(dir, "work")
		if err := os.Mkdir(cmd.Dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	var stdout, stderr strings.Builder
	cmd.Args = append(append(cmd.Args, "-r"+resultFile), args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := msys.Prepare(cmd); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	result, _ := os.ReadFile(resultFile)
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String(), string(result)}
}
