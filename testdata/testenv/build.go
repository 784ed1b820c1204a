package testenv

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Shared returns a temporary directory that, unlike t.TempDir, every user may
// enter and write to, for a test that runs something as another.
func Shared(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "shared") //nolint:usetesting // t.TempDir is private
	if err == nil {
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		err = os.Chmod(dir, 0o777)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

var built struct {
	sync.Mutex
	dir, atfrun string
}

// prebuiltAtfrun names the command on a machine that cannot build it. Tests put
// the path on #! lines and run it as other users, so it is absolute, has no
// blank, and is open to all.
const prebuiltAtfrun = "ATFRUN_TEST_BINARY"

// Atfrun returns the path of the real command: that in ATFRUN_TEST_BINARY, or
// else one built once as a release is. A package that calls it runs its tests
// with [Main].
func Atfrun(t testing.TB) string {
	t.Helper()
	if path := os.Getenv(prebuiltAtfrun); path != "" {
		if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) {
			t.Fatalf("%s=%s: want the absolute path of a built atfrun", prebuiltAtfrun, path)
		}
		return path
	}
	goTool := Peer(t, "go")
	built.Lock()
	defer built.Unlock()
	if built.atfrun != "" {
		return built.atfrun
	}
	if built.dir == "" {
		t.Fatal("TestMain must call testenv.Main")
	}
	settings, err := exec.Command(goTool, "env", "GOMOD", "GOEXE").Output()
	if err != nil {
		t.Fatal(err)
	}
	goMod, suffix, _ := strings.Cut(string(settings), "\n")
	path := filepath.Join(built.dir, "atfrun"+strings.TrimSpace(suffix))
	build := exec.Command(goTool, "build", "-buildvcs=false", "-o", path, "./cmd/atfrun")
	build.Dir, build.Env = filepath.Dir(goMod), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building atfrun: %v\n%s", err, output)
	}
	dependOn(build.Dir)
	built.atfrun = path
	return path
}

// dependOn tells the cache of test results, which knows only the files that
// this process looks at, about the sources.
func dependOn(root string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return filepath.SkipDir
		}
		_, _ = os.Stat(path)
		return nil
	})
}

// Main runs the tests, and then removes what [Atfrun] built.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "built")
	if err == nil {
		defer os.RemoveAll(dir)
		err = os.Chmod(dir, 0o755)
	}
	if err != nil {
		panic(err)
	}
	built.dir = dir
	m.Run()
}
