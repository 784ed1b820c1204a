package scratch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A Damage says what was found to have happened to a directory that a run relies on,
// such as "/tmp/atfrun.0123456789 was removed". It is empty if nothing has.
type Damage string

// maxSlotsChecked bounds what [Area.Repair] costs a case. Among more slots than this,
// damage to one is found only by that slot's own cases.
const maxSlotsChecked = 16

// Repair puts the area and the directory of the slot with that number back as they
// were made, if a case or a cleaner of temporary files has removed or changed them.
// It does the same for the other slots if they are few, or if thorough is set. While
// all is well it costs one lstat for each. Calls must not overlap.
func (a *Area) Repair(number int, thorough bool) (Damage, error) {
	damage, err := a.repairTop()
	if err != nil {
		return damage, Explain(err)
	}
	a.mu.Lock()
	slots := slices.Clone(a.slots)
	a.mu.Unlock()
	for _, s := range slots {
		if s.number != number && !thorough && damage == "" && len(slots) > maxSlotsChecked {
			continue
		}
		found, err := a.repairDir(s.path)
		if damage == "" {
			damage = found
		}
		if err != nil {
			return damage, Explain(err)
		}
	}
	return damage, nil
}

// Repair makes the case's directories again if the outer one is gone. What a case does
// to its work directory is its own affair. Call [Area.Repair] first.
func (c *Case) Repair() (Damage, error) {
	if _, err := os.Lstat(c.path); !errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	err := errors.Join(c.slot.area.mkdir(c.path), c.slot.area.mkdir(c.WorkDir()))
	if err == nil {
		err = c.giveToOwner()
	}
	return Damage(c.path + " was removed"), err
}

// IsPartlyRemoved reports whether the work directory is gone, or a file beside it has
// come and gone. A removal of the whole area may then be under way.
func (c *Case) IsPartlyRemoved() bool {
	info, err := os.Lstat(c.path)
	if err != nil {
		return true
	}
	names := readNames(c.path)
	return !slices.Contains(names, filepath.Base(c.WorkDir())) || len(names) == 1 && !info.ModTime().Equal(c.modified)
}

func (a *Area) repairTop() (Damage, error) {
	info, err := os.Lstat(a.path)
	if err == nil && os.SameFile(info, a.made) {
		return a.repairMode(a.path, info)
	}
	if err == nil && isOwnDir(a.path) {
		// Something has made it again, which the missing slots will show; or else its file
		// system keeps no identities, and the lock is ours already.
		damage, err := a.repairMode(a.path, info)
		_ = a.claim()
		return damage, err
	}
	parent := filepath.Dir(a.path)
	if errors.Is(err, fs.ErrPermission) {
		return Damage(parent + " was made unsearchable"), os.Chmod(parent, a.parentMode)
	}
	if _, err := os.Lstat(parent); errors.Is(err, fs.ErrNotExist) {
		_ = errors.Join(os.MkdirAll(parent, dirMode), os.Chmod(parent, a.parentMode)) // a failure shows below
	}
	// What is there now may be another user's, so only a new directory will do. The path
	// stays the same, since running cases and the supervisors have it.
	if _, err = removeTree(a.path); err == nil {
		err = a.mkdir(a.path)
	}
	if err == nil {
		err = a.claim()
	}
	return Damage(a.path + " was removed"), err
}

// repairDir repairs a directory in the area.
func (a *Area) repairDir(path string) (Damage, error) {
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		return a.repairMode(path, info)
	}
	_, err := removeTree(path)
	return Damage(path + " was removed"), errors.Join(err, a.mkdir(path))
}

func (a *Area) repairMode(path string, info fs.FileInfo) (Damage, error) {
	if a.hasOwnMode(info) {
		return "", nil
	}
	return Damage(fmt.Sprintf("%s was given mode %04o", path, info.Mode().Perm())), os.Chmod(path, a.mode)
}

// hasOwnMode compares with the area as it was made, since not every file system keeps dirMode.
func (a *Area) hasOwnMode(info fs.FileInfo) bool { return info.IsDir() && info.Mode().Perm() == a.mode }

// isAsMade reports whether a case's directory, made ahead of time, is still fit for use.
func (c *Case) isAsMade() bool {
	for _, path := range [...]string{c.path, c.WorkDir()} {
		if info, err := os.Lstat(path); err != nil || !c.slot.area.hasOwnMode(info) {
			return false
		}
	}
	return true
}
