// Package jail names, enters and removes the FreeBSD jails that cases run in.
// jail(8) makes them, since it alone knows every parameter; this package only
// writes its command line, and starts no process.
//
// The kernel keeps a jail until someone removes it, and then reuses its id. So a
// jail is identified only by its name, which ends in a mark: a suffix computed from
// the path of the job slot that made it. The jail has the mark from its creation,
// and the choice of jails to remove depends on no file that a case could write.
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

// errNotFound means that no jail has the name or id.
var errNotFound = errors.New("it does not exist")

// Remove removes the jail and the jails inside it, and so kills every process in
// them. It is no error if there is none.
//
// It is equivalent to "jail -r" for a jail that has no configuration file and
// whose processes have been killed.
func Remove(name string) error {
	removed := make(chan error, 1)
	go func() { // destroying a network stack can get stuck in the kernel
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
	if err == nil || errors.Is(err, errNotFound) {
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
		// A name with a dot is a nested jail's, which is removed with its parent.
		if !strings.Contains(name, ".") && isOurs(name) {
			err = errors.Join(err, Remove(name))
		}
	}
	return err
}
