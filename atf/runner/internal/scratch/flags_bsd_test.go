//go:build darwin || freebsd || netbsd

package scratch

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

const immutable, appendOnly, noUnlink, systemImmutable = 0x2, 0x4, 0x10, 0x20000

func flagsOf(t *testing.T, path string) uint32 {
	t.Helper()
	var info unix.Stat_t
	succeed(t, unix.Lstat(path, &info))
	return info.Flags
}

func protect(t *testing.T, path string, flag uint32) {
	t.Helper()
	var info unix.Stat_t
	succeed(t, unix.Lstat(path, &info))
	err := setFlags(directory{fd: unix.AT_FDCWD}, path, &info, info.Flags|flag)
	if errors.Is(err, unix.EOPNOTSUPP) {
		t.Skipf("the file system of %s lacks the flag %#x", path, flag)
	}
	if succeed(t, err); flagsOf(t, path)&flag == 0 {
		t.Fatalf("%s did not get the flag", path)
	}
}

func TestRemovalClearsFlagsInsideAlone(t *testing.T) {
	flags := map[string]uint32{"immutable": immutable, "append-only": appendOnly}
	if runtime.GOOS == "freebsd" {
		flags["nounlink"] = noUnlink
	}
	// At a higher level not even root could clear it again.
	if level, err := unix.SysctlUint32("kern.securelevel"); err == nil && int32(level) <= 0 && os.Geteuid() == 0 {
		flags["root's immutable"] = systemImmutable
	}
	for name, flag := range flags {
		t.Run(name, func(t *testing.T) {
			c, outsideFile := caseBeside(t)
			at := func(name string) string { return filepath.Join(c.WorkDir(), name) }
			deep := at("a/b/c/d/e/f/g/h/i/j/k/l/m/n/o/p/q/r")
			succeed(t, os.MkdirAll(deep, 0o755), os.Mkdir(at("empty"), 0o755), os.Mkdir(at("closed"), 0o755),
				os.WriteFile(at("file"), nil, 0o644), os.WriteFile(at("unreadable"), nil, 0), os.WriteFile(at("closed/file"), nil, 0o644),
				os.Link(at("file"), at("twin")), os.Link(outsideFile, at("hard")), os.Symlink(outsideFile, at("link")), unix.Mkfifo(at("fifo"), 0o644))
			t.Cleanup(func() { succeed(t, unix.Chflags(outsideFile, 0)) })
			for _, name := range []string{"file", "unreadable", "closed/file", "hard", "link", "fifo", "empty"} {
				protect(t, at(name), flag)
			}
			succeed(t, os.Chmod(at("closed"), 0))
			protect(t, at("closed"), flag)
			for dir := deep; dir != c.slot.path; dir = filepath.Dir(dir) {
				protect(t, dir, flag)
			}
			if err := unix.Unlink(at("file")); !errors.Is(err, unix.EPERM) {
				t.Fatalf("the flag does not protect a file (%v), so this proves nothing", err)
			}

			if removeAll(t, c); flagsOf(t, outsideFile)&flag == 0 {
				t.Error("the file outside lost its flag")
			}
		})
	}
}
