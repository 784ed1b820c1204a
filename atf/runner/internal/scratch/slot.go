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
	area  *Area
	path  string
	cases int
	// ahead brings the next case's directory, or nil if it could not be made.
	// That is a tenth of the cost of a short case, so it is done while one runs.
	ahead chan *Case
	// husk is the last case's directory, once its work directory is gone.
	husk *Case
}

// NewSlot makes the directory of the job with that number.
func (a *Area) NewSlot(number int) (*Slot, error) {
	s := &Slot{area: a, path: filepath.Join(a.path, strconv.Itoa(number))}
	if err := a.mkdir(s.path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, Explain(err)
	}
	return s, nil
}

// Path returns the slot's directory.
func (s *Slot) Path() string { return s.path }

// takeCase returns a new case's directory, and starts on the next.
func (s *Slot) takeCase() (c *Case, err error) {
	if s.ahead != nil {
		c, s.ahead = <-s.ahead, nil
	}
	if c == nil {
		if c, err = s.makeCase(nil); err != nil {
			return nil, err
		}
	}
	ahead, husk := make(chan *Case, 1), s.husk
	s.ahead, s.husk = ahead, nil
	s.area.chores.Go(func() {
		next, _ := s.makeCase(husk) // its case tries again, and gets the error
		ahead <- next
	})
	return c, nil
}

// makeCase does away with the husk, which may be nil. If it can it renames it,
// since making and removing a directory cost a disk block each.
func (s *Slot) makeCase(husk *Case) (*Case, error) {
	s.cases++
	c := &Case{slot: s, path: filepath.Join(s.path, strconv.Itoa(s.cases))}
	if husk == nil || !clearHusk(husk) || syscall.Rename(husk.path, c.path) != nil {
		if husk != nil {
			_, _ = removeTree(husk.path) // if it stays, closing the area says so
		}
		if err := s.area.mkdir(c.path); err != nil {
			return nil, err
		}
	}
	if err := s.area.mkdir(c.WorkDir()); err != nil {
		_ = os.Remove(c.path)
		return nil, err
	}
	return c, nil
}

// Abandon removes the directory of a slot whose runner has died, and with the
// last slot the area. It ignores a path that is no slot's.
func Abandon(slot string) {
	area := filepath.Dir(slot)
	if !isSlotName(filepath.Base(slot)) || !isAreaName(filepath.Base(area)) || !isOwnDir(area) {
		return
	}
	if _, err := removeTree(slot); err == nil && !slices.ContainsFunc(readNames(area), isSlotName) {
		_, _ = removeTree(area) // nobody is left to tell
	}
}

func isSlotName(name string) bool {
	_, err := strconv.ParseUint(name, 10, 32)
	return err == nil
}
