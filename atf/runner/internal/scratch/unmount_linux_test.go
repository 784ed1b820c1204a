package scratch

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestMountsAreUnmountedAndNeverEmptied(t *testing.T) {
	const inside = "SCRATCH_TEST_OWN_MOUNTS"
	if os.Getenv(inside) == "" {
		testenv.Root(t)
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env, cmd.SysProcAttr = append(os.Environ(), inside+"=1"), &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS}
		if output, err := cmd.CombinedOutput(); cmd.Process == nil {
			t.Skipf("cannot have a mount namespace: %v", err)
		} else if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	c, outsideFile := caseBeside(t)
	outside := filepath.Dir(outsideFile)
	nested, bound, file := filepath.Join(outside, "nested"), filepath.Join(c.WorkDir(), "bound"), filepath.Join(c.WorkDir(), "file")
	// The outside is shared, so that a careless unmount of the copy would reach it.
	succeed(t, unix.Mount(outside, outside, "", unix.MS_BIND, ""), unix.Mount("", outside, "", unix.MS_SHARED, ""),
		os.Mkdir(nested, 0o755), unix.Mount("none", nested, "tmpfs", 0, ""), os.WriteFile(nested+"/data", nil, 0o644),
		os.Mkdir(bound, 0o755), unix.Mount(outside, bound, "", unix.MS_BIND|unix.MS_REC, ""),
		os.WriteFile(file, nil, 0o644), unix.Mount(outsideFile, file, "", unix.MS_BIND, ""))
	defer func() { succeed(t, unix.Unmount(outside, unix.MNT_DETACH)) }()

	if unmounted := removeAll(t, c); len(unmounted) != 2 {
		t.Errorf("unmounted %q", unmounted)
	}
	if !exists(nested + "/data") {
		t.Error("a file system outside was unmounted or emptied")
	}
}
