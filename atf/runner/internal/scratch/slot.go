package scratch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
)

// A Slot is the directory of one job.
type Slot struct {
	area   *Area
	number int
	path   string
	cases  int
	// prepared delivers the next case's directory, or nil if it could not be made.
	// Making it is a tenth of the cost of a short case, so it is done while a case runs.
	prepared chan *Case
	// reusable is the previous case's directory, once its work directory is gone.
	reusable *Case
}

// NewSlot makes the directory of the job with that number.
func (a *Area) NewSlot(number int) (*Slot, error) {
	s := &Slot{area: a, number: number, path: filepath.Join(a.path, strconv.Itoa(number))}
	if err := a.mkdir(s.path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, Explain(err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.slots = append(a.slots, s)
	return s, nil
}

// Path returns the slot's directory.
func (s *Slot) Path() string { return s.path }

// takeCase returns a new case's directory, and starts preparing the next.
func (s *Slot) takeCase() (c *Case, err error) {
	if s.prepared != nil {
		c, s.prepared = <-s.prepared, nil
	}
	if c != nil && !c.isAsMade() {
		_, _ = removeTree(c.path) // if it stays, Area.Close reports it
		c = nil
	}
	if c == nil {
		if c, err = s.makeCase(nil); err != nil {
			return nil, err
		}
	}
	prepared, reusable := make(chan *Case, 1), s.reusable
	s.prepared, s.reusable = prepared, nil
	s.area.background.Go(func() {
		if reusable != nil {
			reusable.freeWorkDir()
		}
		next, _ := s.makeCase(reusable) // on failure the next takeCase retries, and returns the error
		prepared <- next
	})
	return c, nil
}

// makeCase makes a case's directory. If it can, it renames reusable, since making and removing
// a directory cost a disk block each; otherwise it removes reusable, which may be nil.
func (s *Slot) makeCase(reusable *Case) (*Case, error) {
	s.cases++
	c := &Case{slot: s, path: filepath.Join(s.path, strconv.Itoa(s.cases))}
	if reusable == nil || !clearForReuse(reusable) || syscall.Rename(reusable.path, c.path) != nil {
		if reusable != nil {
			_, _ = removeTree(reusable.path) // if it stays, Area.Close reports it
		}
		if err := s.area.mkdir(c.path); err != nil {
			return nil, err
		}
	}
	if err := s.area.mkdir(c.WorkDir()); err != nil {
		_ = os.Remove(c.path)
		return nil, err
	}
	if info, err := os.Lstat(c.path); err == nil {
		c.modified = info.ModTime()
	}
	return c, nil
}

// Abandon removes the directory of a slot whose runner has died, and the area too
// if that was its last slot. It ignores a path that is not a slot's.
func Abandon(slot string) {
	area := filepath.Dir(slot)
	if !isSlotName(filepath.Base(slot)) || !isAreaName(filepath.Base(area)) || !isOwnDir(area) {
		return
	}
	if _, err := removeTree(slot); err == nil && !slices.ContainsFunc(readNames(area), isSlotName) {
		_, _ = removeTree(area) // the runner is dead, so an error cannot be reported
	}
}

func isSlotName(name string) bool {
	_, err := strconv.ParseUint(name, 10, 32)
	return err == nil
}
