package shell

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func hideShells(t *testing.T) {
	for _, name := range []string{"PATH", "ProgramFiles", "SystemDrive"} {
		t.Setenv(name, t.TempDir())
	}
}

func TestLibraryInEmbeddedShell(t *testing.T) {
	hideShells(t)
	launcher := NewLauncher(Auto, t.TempDir())
	verifyAll(t, func(s scenario) bool { return !s.needsUnix },
		func(t *testing.T, script string) *exec.Cmd { return launched(t, launcher, script) })
}

func TestRealShellIsPreferred(t *testing.T) {
	hideShells(t)
	script := writeScript(t, t.TempDir(), program("", "atf_check -x :"))
	if launch, _, err := NewLauncher(Auto, t.TempDir()).Launch(script); !strings.Contains(launch.Interpreter, "embedded") {
		t.Fatalf("with no sh: %q, %v", launch.Interpreter, err)
	}

	// Git for Windows, with the test binary as its sh.
	git := t.TempDir()
	binary, err := os.ReadFile(self(t))
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string][]byte{`cmd\git.exe`: nil, `usr\bin\sh.exe`: binary} {
		path := filepath.Join(git, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", filepath.Join(git, "cmd"))
	sh := filepath.Join(git, `usr\bin\sh.exe`)
	cmd := launched(t, NewLauncher(Auto, t.TempDir()), script)
	if got := invoke(t, cmd, "t"); cmd.Path != sh || got.result != "passed\n" || !strings.Contains(got.stdout, sh) {
		t.Errorf("ran under %s, want %s: %+v", cmd.Path, sh, got)
	}
}

func TestBatchFilesAsCommands(t *testing.T) {
	hideShells(t)
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "tool.cmd"), []byte("@echo %V%\r\n@exit /b 256\r\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	script := writeScript(t, dir, program("", `atf_require_prog tool; export V=a; tool; echo $?; atf_check -s not-exit:0 -o match:^a tool`))
	got := invoke(t, launched(t, NewLauncher(Auto, t.TempDir()), script), "t")
	if got.result != "passed\n" || !strings.HasPrefix(got.stdout, "a\r\n255\n") {
		t.Errorf("%+v", got)
	}
}

func TestPlainScripts(t *testing.T) {
	hideShells(t)
	script := writeScript(t, t.TempDir(), "#!/bin/sh -e\necho \"$2\" >f; sleep 0.01; cat f; grep a f; echo more\n")
	got := invoke(t, launched(t, NewLauncher(Auto, t.TempDir()), script), "a b")
	if got.code != 127 || got.stdout != "a b\n" || !strings.Contains(got.stderr, "grep: command not found (this is atfrun's embedded shell") {
		t.Errorf("%+v", got)
	}
}

func TestAnotherAtfCheckIsExemptFromRewritingToo(t *testing.T) {
	hideShells(t)
	withoutExclusions(t)
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "atf-check.cmd"), []byte("@echo [%MSYS2_ARG_CONV_EXCL%]\r\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("ATF_LIBEXECDIR", dir)
	script := writeScript(t, t.TempDir(), program("", "atf_check a"))
	if got := invoke(t, launched(t, NewLauncher(Auto, t.TempDir()), script), "t"); got.stdout != "[*]\r\n" {
		t.Errorf("%+v", got)
	}
}
