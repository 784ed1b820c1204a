package killtree_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
)

// confinedVariable tells a rerun of the test binary that it is confined already.
const confinedVariable = "KILLTREE_TEST_CONFINED"

// confine moves the tests into a cgroup of their own, if this user can make one.
// The cgroup strategy sweeps the stale cgroups beside its own, and must find
// only those of these tests. release kills whatever they left running.
func confine() (release func() error) {
	membership, _ := os.ReadFile("/proc/self/cgroup")
	_, own, _ := strings.Cut(strings.TrimSpace(string(membership)), "0::")
	for _, mount := range []string{"/sys/fs/cgroup/unified", "/sys/fs/cgroup"} {
		parent := filepath.Join(mount, own)
		if os.Getenv(confinedVariable) != "" || unix.Access(parent+"/cgroup.controllers", unix.F_OK) != nil {
			continue
		}
		dir, err := enterNewCgroup(parent)
		if err != nil {
			break
		}
		os.Setenv(confinedVariable, "1")
		return func() error {
			if err := enterCgroup(parent); err != nil {
				return err
			}
			_ = os.WriteFile(dir+"/cgroup.kill", []byte("1"), 0) // before Linux 5.14 there is none
			// RemoveAll fails on the control files, but removes each empty cgroup.
			kernel.Poll(time.Now().Add(patience), func() bool { err = os.RemoveAll(dir); return err == nil })
			return err
		}
	}
	return func() error { return nil }
}

// enterNewCgroup names and locks the cgroup as killtree does, so that a later run
// removes it if this process is killed. The lock is held until this process exits.
func enterNewCgroup(parent string) (string, error) {
	for {
		dir, err := os.MkdirTemp(parent, "killtree-tests-")
		if err != nil {
			return "", err
		}
		fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err == nil {
			err = errors.Join(unix.Flock(fd, unix.LOCK_EX), os.Chmod(dir, 0o755))
		}
		if err == nil {
			err = enterCgroup(dir)
		}
		if err == nil {
			return dir, nil
		}
		// Another run may have swept it before it was locked.
		if _ = os.Remove(dir); !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
}

func enterCgroup(dir string) error { return os.WriteFile(dir+"/cgroup.procs", []byte("0"), 0) }
