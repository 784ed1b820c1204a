package testenv

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// MSYS returns the sh of Git for Windows or of MSYS2, and puts its directory first in PATH.
func MSYS(t testing.TB) string {
	t.Helper()
	sh, _ := exec.LookPath("sh.exe")
	git, _ := exec.LookPath("git.exe")
	for _, dir := range []string{
		filepath.Dir(sh), filepath.Join(git, `..\..\usr\bin`),
		os.Getenv("ProgramFiles") + `\Git\usr\bin`, os.Getenv("SystemDrive") + `\msys64\usr\bin`,
	} {
		if _, err := os.Stat(filepath.Join(dir, "msys-2.0.dll")); err == nil {
			t.Setenv("PATH", dir+";"+os.Getenv("PATH"))
			return filepath.Join(dir, "sh.exe")
		}
	}
	t.Skip("needs the sh of Git for Windows or MSYS2")
	return ""
}

// MSYSThatForks is [MSYS] for a test whose script runs a command and then goes on.
func MSYSThatForks(t testing.TB) string {
	t.Helper()
	sh := MSYS(t)
	if Wine() {
		t.Skip("under Wine an MSYS shell does not survive a fork")
	}
	return sh
}

// CopyFile copies a program, and makes the directory for it.
func CopyFile(t testing.TB, to, from string) {
	t.Helper()
	content, err := os.ReadFile(from)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, content, 0o755)); err != nil {
		t.Fatal(err)
	}
}
