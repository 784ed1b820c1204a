package killtree

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// installGreeter writes a program called greet that prints word.
func installGreeter(t *testing.T, dir, word string) string {
	t.Helper()
	path, text := filepath.Join(dir, "greet"), "#!/bin/sh\necho "+word+"\n"
	if runtime.GOOS == "windows" {
		path, text = path+".cmd", "@echo "+word+"\r\n"
	}
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(path, []byte(text), 0o755)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestCommandIsFoundOnItsOwnPathAlone(t *testing.T) {
	current, ours := installGreeter(t, t.TempDir(), "current"), installGreeter(t, t.TempDir(), "ours")
	its := installGreeter(t, filepath.Join(t.TempDir(), "its own"), "its")
	installGreeter(t, filepath.Join(its, "sub"), "sub")
	t.Chdir(current)
	t.Setenv("PATH", ours)
	withPath := func(dirs ...string) []string {
		return append(os.Environ(), "PATH="+strings.Join(dirs, string(filepath.ListSeparator)))
	}
	for want, cmd := range map[string]*exec.Cmd{
		"ours":    Command(t.Context(), "greet"),
		"its":     CommandIn(t.Context(), "", withPath("", ".", t.TempDir(), its), "greet"),
		"current": Command(t.Context(), "./greet"),
		"sub":     CommandIn(t.Context(), its, nil, "sub/greet"),
	} {
		if out, err := cmd.Output(); strings.TrimSpace(string(out)) != want || err != nil {
			t.Errorf("got %q (%v), want %s", out, err, want)
		}
	}
	for _, env := range [][]string{withPath(".", ""), withPath(), {}} {
		if err := CommandIn(t.Context(), current, env, "greet").Run(); !errors.Is(err, exec.ErrNotFound) {
			t.Errorf("with PATH %q: %v", searchPath(env), err)
		}
	}
}

func TestCommandTellsMissingFromNotExecutable(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "data"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	for name, want := range map[string]error{
		"":                           exec.ErrNotFound,
		"absent":                     exec.ErrNotFound,
		filepath.Join(dir, "absent"): fs.ErrNotExist,
		"data":                       fs.ErrPermission,
		filepath.Join(dir, "data"):   fs.ErrPermission,
		dir:                          fs.ErrPermission,
	} {
		if err := Command(t.Context(), name).Run(); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", name, err, want)
		}
	}
}
