//go:build freebsd || netbsd

package scratch

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func mount(t *testing.T, kind, source, dir string) {
	t.Helper()
	succeed(t, os.MkdirAll(dir, 0o755))
	if output, err := exec.Command("/sbin/mount", "-t", kind, source, dir).CombinedOutput(); err != nil {
		t.Skipf("cannot mount a %s: %v: %s", kind, err, output)
	}
	t.Cleanup(func() { _ = unix.Unmount(dir, 0) }) // it is gone if the test passed
}

func TestMountsAreUnmountedAndNeverEmptied(t *testing.T) {
	testenv.Root(t)
	t.Run("of their own", func(t *testing.T) {
		c, _ := caseBeside(t)
		outer := filepath.Join(c.WorkDir(), "below", "outer")
		// Two are stacked at each place.
		for _, dir := range []string{outer, outer, outer + "/inner", outer + "/inner", outer + "/inner/innermost"} {
			mount(t, "tmpfs", "tmpfs", dir)
			succeed(t, os.WriteFile(dir+"/data", nil, 0o644))
		}
		if unmounted := removeAll(t, c); !slices.Equal(unmounted, []string{outer, outer}) {
			t.Errorf("unmounted %q", unmounted)
		}
	})
	t.Run("of a directory outside", func(t *testing.T) {
		c, outsideFile := caseBeside(t)
		outside, bound := filepath.Dir(outsideFile), filepath.Join(c.WorkDir(), "bound")
		mount(t, "tmpfs", "tmpfs", outside+"/nested")
		succeed(t, os.WriteFile(outside+"/nested/data", nil, 0o644), os.Mkdir(outside+"/plain", 0o755))
		mount(t, map[string]string{"freebsd": "nullfs", "netbsd": "null"}[runtime.GOOS], outside, bound)
		mount(t, "tmpfs", "tmpfs", bound+"/plain")
		if unmounted := removeAll(t, c); !slices.Equal(unmounted, []string{bound}) {
			t.Errorf("unmounted %q", unmounted)
		}
		if !exists(outside + "/nested/data") {
			t.Error("a file system outside was unmounted or emptied")
		}
	})
}
