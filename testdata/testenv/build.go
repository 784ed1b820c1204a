package testenv

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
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

// prebuiltAtfrun is the variable that gives atfrun's path on a machine that cannot
// build it. Tests put the path on #! lines and run it as other users, so it is
// absolute, has no blank, and is open to all.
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
	built.Lock()
	defer built.Unlock()
	if built.atfrun != "" {
		return built.atfrun
	}
	if built.dir == "" {
		t.Fatal("TestMain must call testenv.Main")
	}
	path := filepath.Join(built.dir, "atfrun")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	Build(t, "cmd/atfrun", path)
	built.atfrun = path
	return path
}

// prebuiltPrograms names a directory that has, under the name of its package,
// each program that a test would build. The list of them is in .ci/kit.
const prebuiltPrograms = "ATFRUN_TEST_PROGRAMS"

// Build writes to path the program of a package, which is named from the top of
// the module. With ".test" added, it is the package's test binary.
func Build(t testing.TB, pkg, path string) {
	t.Helper()
	if dir := os.Getenv(prebuiltPrograms); dir != "" {
		if err := copyProgram(filepath.Join(dir, pkg), path); err != nil {
			t.Fatalf("%v (is %s among the fixtures in .ci/kit?)", err, pkg)
		}
		return
	}
	goTool := Peer(t, "go")
	goMod, err := exec.Command(goTool, "env", "GOMOD").Output()
	if err != nil {
		t.Fatal(err)
	}
	args := []string{"build"}
	pkg, isTest := strings.CutSuffix(pkg, ".test")
	if isTest {
		args = []string{"test", "-c", "-vet=off"}
	}
	build := exec.Command(goTool, append(args, "-buildvcs=false", "-ldflags=-s -w", "-o", path)...)
	top := filepath.Dir(string(goMod))
	// The package's own directory, since it may be in another module.
	build.Dir, build.Env = filepath.Join(top, pkg), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", pkg, err, output)
	}
	statSources(top)
}

func copyProgram(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	// A child forked now would hold the copy open for writing, and so make it busy.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return errors.Join(os.WriteFile(to, content, 0o755), os.Chmod(to, 0o755))
}

// statSources makes go test's cached results depend on every file under root. The
// cache tracks only the files that this process looks at.
func statSources(root string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return filepath.SkipDir
		}
		_, _ = os.Stat(path)
		return nil
	})
}

// LeaveGitHub keeps the runs that tests make, many of which fail on purpose, from
// annotating the workflow that the tests themselves may be running in.
func LeaveGitHub() { _ = os.Unsetenv("GITHUB_ACTIONS") }

// Main runs the tests, and then removes what [Atfrun] built.
func Main(m *testing.M) {
	LeaveGitHub()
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
