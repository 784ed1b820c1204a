package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// LinkDir makes a junction. Wine has none, but shows a symbolic link of its host
// as the same kind of thing.
func LinkDir(t testing.TB, link, target string) {
	t.Helper()
	if !Wine() {
		if out, err := exec.Command("cmd", "/c", "mklink", "/j", link, target).CombinedOutput(); err != nil {
			t.Skipf("cannot make a junction here: %v: %s", err, out)
		}
		return
	}
	relative, err := filepath.Rel(filepath.Dir(link), target)
	if err != nil {
		t.Fatal(err)
	}
	onHost(t, link, "ln", "-s", filepath.ToSlash(relative))
	t.Cleanup(func() { onHost(t, link, "rm") })
}

// onHost has a program of Wine's host make or remove path.
func onHost(t testing.TB, path string, argv ...string) {
	t.Helper()
	exists := func() bool {
		_, err := os.Lstat(path)
		return err == nil
	}
	existed := exists()
	// The error says only that Wine has no handle to give for such a program.
	_, _ = os.StartProcess(`Z:\bin\`+argv[0], append(argv, filepath.Base(path)),
		&os.ProcAttr{Dir: filepath.Dir(path), Files: []*os.File{nil, nil, nil}})
	for deadline := time.Now().Add(30 * time.Second); exists() == existed; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Skipf("this Wine cannot run %s", argv[0])
		}
	}
}
