//go:build unix

package shell

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestWhoseAtfSh(t *testing.T) {
	other, ours := link(t, "/bin/sh", t.TempDir(), "atf-sh"), link(t, self(t), t.TempDir(), "atf-sh")
	for interpreter, auto := range map[string]bool{"/usr/bin/env atf-sh": true, "/no/such/atf-sh": true, ours: true, other: false} {
		script := writeScript(t, t.TempDir(), "#! "+interpreter+"\n")
		for mode, want := range map[Mode]bool{Auto: auto, Builtin: true, System: false} {
			if _, ok, err := NewLauncher(mode, t.TempDir()).Launch(script); ok != want || err != nil {
				t.Errorf("%s, mode %s: built in %v (%v), want %v", interpreter, mode, ok, err, want)
			}
		}
	}
}

func TestWhichShell(t *testing.T) {
	dir := t.TempDir()
	chosen := link(t, "/bin/sh", dir, "sh")
	t.Chdir(dir)
	t.Setenv("ATF_SHELL", "./sh")
	content := program("", `echo "$Atf_Shell"; atf_check -x :`)
	for first, want := range map[string]string{atfShLine: chosen, "#!/no/such/atf-sh -s/bin/sh\n": "/bin/sh"} {
		cmd := launched(t, NewLauncher(Auto, t.TempDir()), writeScript(t, t.TempDir(), first+content))
		got := invoke(t, cmd, "t")
		if cmd.Path != want || got.result != "passed\n" || got.stdout != chosen+"\nExecuting command [ "+chosen+" -c : ]\n" {
			t.Errorf("%s ran under %s, want %s: %+v", first, cmd.Path, want, got)
		}
	}
	t.Setenv("ATF_SHELL", "/no/such/sh")
	_, _, err := NewLauncher(Auto, dir).Launch(writeScript(t, dir, content))
	if err == nil || !strings.Contains(err.Error(), "/no/such/sh") || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing shell, which is not a missing program: %v", err)
	}
}

func TestExecuteBitIsNeeded(t *testing.T) {
	script := writeScript(t, t.TempDir(), program("", ":"))
	if err := os.Chmod(script, 0o644); err != nil {
		t.Fatal(err)
	}
	_, ok, err := NewLauncher(Auto, t.TempDir()).Launch(script)
	if ok || !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "no execute bit") {
		t.Errorf("%v, %v", ok, err)
	}
}

func TestLibexecDir(t *testing.T) {
	dir := t.TempDir()
	link(t, writeScript(t, dir, "#!/bin/sh\necho other \"$@\"\n"), dir, "atf-check")
	t.Setenv("ATF_LIBEXECDIR", dir)
	script := writeScript(t, t.TempDir(), program("", "atf_check a"))
	if got := invoke(t, exec.Command(self(t), "sh", script), "t"); got.stdout != "other a\n" {
		t.Errorf("%+v", got)
	}
}

func TestInstalledAsAtfShAlone(t *testing.T) {
	dir := t.TempDir()
	if err := copyProgram(self(t), filepath.Join(dir, "atf-sh")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	script := writeScript(t, t.TempDir(), program("", `atf_check true; atf_skip "$Atf_Check"`))
	if got := invoke(t, exec.Command(script), "t"); got.result != "skipped: __atf_check\n" {
		t.Errorf("%+v", got)
	}
}

func TestUnprivilegedUserReachesTools(t *testing.T) {
	testenv.Root(t)
	public, err := os.MkdirTemp("/tmp", "atf-sh") //nolint:usetesting // t.TempDir is private
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(public)
	hidden := filepath.Join(public, "private", "atfrun")
	if err := errors.Join(os.Chmod(public, 0o755), os.Mkdir(filepath.Dir(hidden), 0o700), copyProgram(self(t), hidden)); err != nil {
		t.Fatal(err)
	}
	asNobody := func(args ...string) error {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir, cmd.SysProcAttr = public, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		return cmd.Run()
	}
	if asNobody(hidden, "check", "true") == nil {
		t.Fatal("the program was not hidden")
	}
	tool, _, err := installTools(hidden, public)
	if err = errors.Join(err, asNobody(tool.path, "true")); err != nil {
		t.Error(err)
	}
}

func TestTrailingBlankOnTheFirstLine(t *testing.T) {
	script := writeScript(t, t.TempDir(), "#!/usr/bin/env atf-sh \n"+program("", ":"))
	for _, cmd := range []*exec.Cmd{
		launched(t, NewLauncher(Auto, t.TempDir()), script),
		// As NetBSD passes the argument of a #! line.
		exec.Command(self(t), "sh", "-s/bin/sh ", script),
		exec.Command(self(t), "sh", "-- ", script),
	} {
		if got := invoke(t, cmd, "t"); got.result != "passed\n" {
			t.Errorf("%q: %+v", cmd.Args, got)
		}
	}

	script = writeScript(t, t.TempDir(), "#!/usr/bin/env sh \n")
	_, _, refusal := NewLauncher(Auto, t.TempDir()).Launch(script)
	if failure := exec.Command(script).Run(); (refusal == nil) != (failure == nil) {
		t.Errorf("Launch says %v, but running it gives %v", refusal, failure)
	}
}
