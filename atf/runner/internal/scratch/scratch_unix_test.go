//go:build unix

package scratch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/atf/internal/account"
)

func TestRemovalFollowsNoLink(t *testing.T) {
	c, outsideFile := caseBeside(t)
	succeed(t, os.Remove(c.WorkDir()), os.Symlink(filepath.Dir(outsideFile), c.WorkDir()), os.Symlink(outsideFile, c.ResultFile()))
	if names := c.List(); names != nil {
		t.Errorf("listed %q through a link", names)
	}
	removeAll(t, c)
}

func TestRemovalCopesWithDeepAndUnreadableDirectories(t *testing.T) {
	c, outsideFile := caseBeside(t)
	dir, err := unix.Open(c.WorkDir(), dirFlags, 0)
	succeed(t, err)
	for range unix.PathMax * 3 / 4 { // several times PATH_MAX
		succeed(t, unix.Mkdirat(dir, "level", 0o700), unix.Symlinkat(filepath.Dir(outsideFile), dir, "link"))
		inner, err := unix.Openat(dir, "level", dirFlags, 0)
		succeed(t, err, unix.Fchmod(dir, 0), unix.Close(dir))
		dir = inner
	}
	succeed(t, unix.Close(dir), os.Chmod(c.path, 0))
	removeAll(t, c)
}

func TestResultMustBeASmallFileOfTheCasesOwn(t *testing.T) {
	c, outsideFile := caseBeside(t)
	path := c.ResultFile()
	if _, err := c.ReadResult(10); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with no file: %v", err)
	}
	for want, create := range map[string]func() error{
		"passed\n":           func() error { return os.WriteFile(path, []byte("passed\n"), 0o644) },
		"larger than 10":     func() error { return os.WriteFile(path, make([]byte, 11), 0o644) },
		"symbolic link":      func() error { return os.Symlink(outsideFile, path) },
		"not a regular file": func() error { return unix.Mkfifo(path, 0o644) },
	} {
		succeed(t, create())
		if content, err := c.ReadResult(10); err == nil && string(content) != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, %v; want %q", content, err, want)
		}
		succeed(t, os.Remove(path))
	}
	c.owner = &account.Account{UID: uint32(os.Geteuid() + 1)}
	succeed(t, os.Link(outsideFile, path))
	if content, err := c.ReadResult(10); err == nil {
		t.Errorf("read %q through a hard link to another user's file", content)
	}
}

func TestOnlyADeadRunsAreaIsRemoved(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	live, dead := openArea(t), openArea(t)
	live.background.Wait()
	kept, err := caseIn(t, dead, 0).Keep()
	lookalike := filepath.Join(temporary, areaPrefix+"8000000000")
	succeed(t, err, os.Mkdir(lookalike, 0o755), dead.lock.Close())

	openArea(t).background.Wait()
	if exists(dead.path) || !exists(live.path) || !exists(lookalike) || !exists(kept) {
		t.Errorf("left %q; the dead run's is %s", readNames(temporary), dead.path)
	}
}

func TestDeadRunsAreaStaysUntilItIsReleased(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	live, dead := openArea(t), openArea(t)
	live.background.Wait()
	dead.background.Wait()
	succeed(t, dead.lock.Close())
	for _, refusal := range []error{errors.New("it is stuck"), nil} {
		var asked []string
		area, err := NewArea(func(path string) error {
			asked = append(asked, path)
			return refusal
		})
		succeed(t, err)
		if err := errors.Join(area.Close(), area.ReleaseErr()); !errors.Is(err, refusal) || exists(dead.path) != (refusal != nil) || len(asked) != 1 || asked[0] != dead.path {
			t.Errorf("with %v: got %v after asking about %q; the area is there: %v", refusal, err, asked, exists(dead.path))
		}
	}
}

func TestAbandoningTheLastSlotRemovesTheArea(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	area := openArea(t)
	first, second := caseIn(t, area, 0), caseIn(t, area, 1)
	if Abandon(first.slot.path); exists(first.path) || !exists(second.path) {
		t.Error("not just the one slot was removed")
	}
	if Abandon(second.slot.path); exists(area.path) {
		t.Error("the area is still there")
	}
	other := filepath.Join(t.TempDir(), "0")
	succeed(t, os.Mkdir(other, 0o755))
	if Abandon(other); !exists(other) {
		t.Error("a directory that is no slot was removed")
	}
}

func TestDirectoriesAreSearchableUnderAnyUmask(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	defer unix.Umask(unix.Umask(0o077))
	area := openArea(t)
	for dir := caseIn(t, area, 0).WorkDir(); strings.HasPrefix(dir, area.path); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o755 {
			t.Errorf("%s: %v, %v", dir, info.Mode(), err)
		}
	}
}

func TestEachCaseFindsItsDirectoriesNewAndTheLastOnesGo(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	area := openArea(t)
	c := caseIn(t, area, 0)
	litter := func(name string) func() error {
		return func() error { return os.WriteFile(filepath.Join(c.path, name), nil, 0o644) }
	}
	for what, spoil := range map[string]func() error{
		"a result":           litter("result"),
		"a file beside work": litter("beside-work"),
		"a file in work":     litter("work/inside"),
		"a result directory": func() error { return os.Mkdir(c.ResultFile(), 0o755) },
		"a change of mode":   func() error { return os.Chmod(c.path, 0o700) },
	} {
		succeed(t, spoil())
		// The next case's directory was made before this one ended, so look at two.
		for range 2 {
			last := c
			_, err := last.Remove()
			if succeed(t, err); exists(last.WorkDir()) {
				t.Errorf("after %s the work directory is still there", what)
			}
			c, err = last.slot.NewCase(nil)
			succeed(t, err)
			area.background.Wait()
			info, err := os.Stat(c.path)
			if succeed(t, err); exists(last.path) || len(readNames(c.path)) != 1 || len(c.List()) != 0 || info.Mode().Perm() != dirMode {
				t.Errorf("after %s the slot has %q, and the case %q with mode %v", what, readNames(c.slot.path), readNames(c.path), info.Mode())
			}
		}
	}
}
