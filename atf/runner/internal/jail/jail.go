// Package jail names, enters and removes the FreeBSD jails that cases run in.
// jail(8) makes them, since it alone knows every parameter; this package only
// writes its command line, and starts no process.
//
// The kernel keeps a jail until someone removes it, and gives its id to another
// afterwards. So a jail is known by its name alone, which ends in a mark of the
// job slot that made it. The mark is computed from the slot's path: it is there
// from the jail's first moment, and no file that a case could write says which
// jail is to be removed.
//
// Other systems have no jails, so there is none to enter or remove.
package jail

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Limit is how long the making or the removal of a jail may take.
const Limit = 300 * time.Second

// errGone means that no jail has the name or id.
var errGone = errors.New("it does not exist")

// Remove removes the jail and the jails inside it, and so kills every process in
// them. It is no error if there is none.
//
// It does what is left of "jail -r" for a jail that has no configuration file and
// whose processes have been ended.
func Remove(name string) error {
	removed := make(chan error, 1)
	go func() { // taking a network stack apart can get stuck in the kernel
		id, err := find(name)
		if err == nil {
			err = remove(id)
		}
		removed <- err
	}()
	var err error
	select {
	case err = <-removed:
	case <-time.After(Limit):
		err = fmt.Errorf("the kernel has not removed it after %v", Limit)
	}
	if err == nil || errors.Is(err, errGone) {
		return nil
	}
	return fmt.Errorf("the jail %[1]s is left behind: %[2]w (try jail -r %[1]s)", name, err)
}

// RemoveOfSlot removes the jails that were named for the slot with that path.
func RemoveOfSlot(slot string) error {
	return removeAll(func(name string) bool { return isOfSlot(name, slot) })
}

// RemoveOfRun removes the jails that were named for any slot in that directory.
func RemoveOfRun(dir string) error {
	return removeAll(func(name string) bool { return isOfRun(name, dir) })
}

func removeAll(isOurs func(name string) bool) error {
	names, err := list()
	if err != nil {
		return fmt.Errorf("cannot list the jails: %w", err)
	}
	for _, name := range names {
		// A name with a dot is that of a jail inside another, and goes with that one.
		if !strings.Contains(name, ".") && isOurs(name) {
			err = errors.Join(err, Remove(name))
		}
	}
	return err
}
