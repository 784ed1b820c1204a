// Package scratch makes and removes the directories that cases work in:
//
//	$TMPDIR/atfrun.XXXXXXXXXX/SLOT/CASE/work
//
// Paths are kept short, since that of a Unix socket is limited to about 100 bytes.
// Each level is searchable by all, for cases that change their user. A run locks
// its top directory, so an unlocked one is stale: its run has died.
//
// A case may have done anything to its directory, perhaps as a less trusted
// user, so nothing here follows a link or crosses a mount point.
package scratch

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/atfrun/atfrun/internal/realpath"
)

const (
	areaPrefix = "atfrun."
	keptPrefix = "atfrun-kept."
	dirMode    = 0o755
)

// An Area is the top directory of one run.
type Area struct {
	path string
	lock io.Closer
	// made is the directory that lock is on, and mode its permissions when it was first made.
	made fs.FileInfo
	mode fs.FileMode
	// parentMode is the mode of the temporary directory, in case that has to be made again.
	parentMode fs.FileMode
	// needsChmod says that the umask removes bits from dirMode.
	needsChmod bool
	// background tracks the removal of stale areas, and slots that are preparing directories.
	background sync.WaitGroup
	// releaseErr holds the errors from releasing stale areas. Read it only after background.Wait.
	releaseErr error

	mu    sync.Mutex
	slots []*Slot
}

// NewArea makes an area in the temporary directory, and starts removing this user's stale areas
// in the background. It first calls release on each, to free whatever else the dead run held.
// If release fails, the stale area stays for the next run and [Area.ReleaseErr] returns the error.
func NewArea(release func(deadArea string) error) (*Area, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err == nil {
		// A case that compares its $HOME with getcwd must find them equal.
		parent, err = realpath.Of(parent)
	}
	if err != nil {
		return nil, Explain(err)
	}
	a := &Area{parentMode: dirMode}
	if info, err := os.Stat(parent); err == nil {
		a.parentMode = info.Mode()
	}
	// Between the mkdir and the lock, another run may remove the directory as stale.
	for try := 0; ; try++ {
		a.path = filepath.Join(parent, areaName(rand.Uint32()))
		if err := os.Mkdir(a.path, dirMode); err != nil {
			return nil, Explain(err)
		}
		if info, err := os.Stat(a.path); err == nil && info.Mode().Perm()&dirMode != dirMode {
			a.needsChmod = true
			_ = os.Chmod(a.path, dirMode) // a file system that refuses has no modes
		}
		if err = a.claim(); err == nil {
			break
		} else if try == 10 || !errors.Is(err, errTaken) {
			_ = os.Remove(a.path)
			return nil, Explain(err)
		}
	}
	a.mode = a.made.Mode().Perm()
	a.background.Go(func() { a.releaseErr = removeStale(parent, a.path, release) })
	return a, nil
}

// claim locks the area's new directory, and lets go of the one before it.
func (a *Area) claim() error {
	lock, err := lockDir(a.path)
	if errors.Is(err, errNoLocks) {
		lock = io.NopCloser(nil) // no other run can lock it, so none will remove it
	} else if err != nil {
		return err
	}
	info, err := os.Lstat(a.path)
	if err != nil {
		lock.Close()
		return errTaken
	}
	if a.lock != nil {
		a.lock.Close()
	}
	a.lock, a.made = lock, info
	return nil
}

// Explain adds advice to an error from creating something in an area.
func Explain(err error) error {
	return fmt.Errorf("cannot make a place for cases to work in: %w (set %s to a writable directory with free space)", err, tempVariable)
}

// areaName ends in a checksum, so that a user's own directory with the same
// prefix is never taken for a dead run's.
func areaName(number uint32) string {
	name := fmt.Sprintf("%s%06x", areaPrefix, number&0xffffff|0x800000)
	return fmt.Sprintf("%s%04x", name, crc32.ChecksumIEEE([]byte(name))&0xffff)
}

func isAreaName(name string) bool {
	digits, ok := strings.CutPrefix(name, areaPrefix)
	if !ok || len(digits) < 6 {
		return false
	}
	number, err := strconv.ParseUint(digits[:6], 16, 32)
	return err == nil && areaName(uint32(number)) == name
}

var (
	// errTaken means that another process holds the lock, or has removed the directory.
	errTaken   = errors.New("another run is removing it")
	errNoLocks = errors.New("its file system cannot lock a directory")
)

// removeStale removes the areas of dead runs. The next run retries any that remain.
func removeStale(parent, own string, release func(string) error) (releaseErr error) {
	for _, name := range readNames(parent) {
		path := filepath.Join(parent, name)
		if !isAreaName(name) || path == own || !isOwnDir(path) {
			continue
		}
		lock, err := lockDir(path)
		if err != nil {
			continue
		}
		if err := release(path); err != nil {
			lock.Close()
			releaseErr = errors.Join(releaseErr, fmt.Errorf("after an earlier run died: %w", err))
			continue
		}
		_ = removeLocked(path, lock)
	}
	return releaseErr
}

func readNames(dir string) []string {
	file, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer file.Close()
	names, _ := file.Readdirnames(0)
	return names
}

// Path returns the area's directory.
func (a *Area) Path() string { return a.path }

func (a *Area) mkdir(path string) error {
	err := os.Mkdir(path, dirMode)
	if err == nil && a.needsChmod {
		_ = os.Chmod(path, dirMode) // as for the area itself
	}
	return err
}

// Close removes the area. It may be called twice.
func (a *Area) Close() error {
	a.background.Wait()
	for _, s := range a.slots {
		if s.reusable != nil {
			s.reusable.freeWorkDir()
			s.reusable = nil
		}
	}
	lock := a.lock
	if a.lock = nil; lock == nil {
		return nil
	}
	if err := removeLocked(a.path, lock); err != nil {
		return fmt.Errorf("%w (remove %s by hand)", err, a.path)
	}
	return nil
}

// ReleaseErr returns the errors from releasing stale areas. Call it after Close.
func (a *Area) ReleaseErr() error { return a.releaseErr }
