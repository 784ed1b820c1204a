package history

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/atfrun/atfrun/report"
)

// ErrNoStore means that the user has no store, or none within reach.
var ErrNoStore = errors.New("no stored run")

// Start begins a run in the user's store, or in the named part of it. If that fails, as in a
// package build with no home or on a full disk, it uses the spare store and calls warn.
func Start(part, root string, warn func(string)) (*report.Journal, error) {
	create := func(store report.Store) (*report.Journal, error) {
		return report.Store{Dir: filepath.Join(store.Dir, part)}.Create(root)
	}
	store, storeErr := report.DefaultStore()
	if storeErr == nil {
		journal, err := create(store)
		if err == nil {
			return journal, nil
		}
		storeErr = err
	}
	spare := spareFor(store)
	if err := os.Mkdir(spare.Dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, errors.Join(storeErr, err)
	}
	if !isOwnDir(spare.Dir) {
		return nil, errors.Join(storeErr, fmt.Errorf("%s is not this user's directory; set TMPDIR or ATFRUN_STORE", spare.Dir))
	}
	warn(fmt.Sprintf("%v; using %s", storeErr, spare.Dir))
	return create(spare)
}

// spareFor returns a store in the temporary directory, one for each user and store. Its name
// is fixed so that a report finds a run there, and does not take an older one for the latest.
// Anyone could make that name, so check it with isOwnDir.
func spareFor(store report.Store) report.Store {
	hash := fnv.New32a()
	hash.Write([]byte(store.Dir))
	return report.Store{Dir: filepath.Join(os.TempDir(), fmt.Sprintf("atfrun-runs-%d-%08x", os.Geteuid(), hash.Sum32()))}
}

// List returns the runs in the user's store and in the spare one, newest first: those of the
// suite at root, or all if root is empty. If there are none, the error is [report.ErrNoRuns],
// or [ErrNoStore].
func List(root string) ([]string, error) {
	var dirs []string
	store, storeErr := report.DefaultStore()
	if storeErr == nil {
		dirs, storeErr = store.List(root)
		if storeErr != nil && !IsOutOfReach(storeErr) {
			return nil, storeErr
		}
	}
	if spare := spareFor(store); isOwnDir(spare.Dir) {
		more, err := spare.List(root)
		if err != nil {
			return nil, err
		}
		dirs = append(dirs, more...)
	}
	switch {
	case len(dirs) > 0:
		// A run's name starts with its time.
		slices.SortFunc(dirs, func(a, b string) int { return strings.Compare(filepath.Base(b), filepath.Base(a)) })
		return dirs, nil
	case storeErr != nil:
		return nil, fmt.Errorf("%w: %w", ErrNoStore, storeErr)
	case root != "":
		return nil, fmt.Errorf("%w of %s in %s", report.ErrNoRuns, root, store.Dir)
	}
	return nil, fmt.Errorf("%w in %s", report.ErrNoRuns, store.Dir)
}

// IsOutOfReach reports whether this user cannot have stored a run in a directory, as with
// HOME=/dev/null or another user's home.
func IsOutOfReach(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR)
}
