package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// tools is the directory that holds a [Launcher]'s atf-check and atf-sh.
type tools struct {
	mu    sync.Mutex
	dir   string
	check checkCommand
	// installed is the directory and then its files, as they were made. It is nil until a script needs them.
	installed []toolFile
	// wasInterrupted says that something removed the files while they were first being made.
	// The next [Launcher.Repair] reports that.
	wasInterrupted bool
}

// errToolsRemoved is for files that vanish while they are being made.
var errToolsRemoved = errors.New("something removed its directory meanwhile")

type toolFile struct {
	path string
	info fs.FileInfo
}

// install makes the tools unless they have been made, and returns their directory.
func (t *tools) install() (dir string, check checkCommand, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.installed == nil {
		if err = t.create(); errors.Is(err, errToolsRemoved) {
			t.wasInterrupted = true
		}
	}
	return t.dir, t.check, err
}

func (t *tools) create() error {
	dir, err := filepath.Abs(t.dir)
	if err != nil {
		return err
	}
	t.dir = dir
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err = t.makeFiles(self); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %w", errToolsRemoved, err)
	}
	return err
}

func (t *tools) makeFiles(self string) error {
	if err := os.RemoveAll(t.dir); err != nil {
		return err
	}
	if err := os.MkdirAll(t.dir, 0o755); err != nil {
		return err
	}
	if err := os.Chmod(t.dir, 0o755); err != nil { // whatever the umask
		return err
	}
	check, paths, err := installTools(self, t.dir)
	if err != nil {
		return err
	}
	var made []toolFile
	for _, path := range append([]string{t.dir}, paths...) {
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		made = append(made, toolFile{path, info})
	}
	t.check, t.installed = check, made
	return nil
}

// Repair puts the Launcher's atf-check and atf-sh back if something has removed or
// changed them, and then says what it found. Launches that were returned earlier work again.
func (l *Launcher) Repair() (damage string, err error) {
	t := &l.tools
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.wasInterrupted {
		t.wasInterrupted = false
		return t.dir + " was removed", nil // the next Launch makes it
	}
	for _, file := range t.installed {
		now, statErr := os.Lstat(file.path)
		switch {
		case statErr != nil:
			return file.path + " was removed", errors.Join(err, t.create())
		case !file.isSame(now):
			return file.path + " was replaced", errors.Join(err, t.create())
		case now.Mode() != file.info.Mode():
			// In place, since the file may be a hard link to this program.
			damage = fmt.Sprintf("%s was given mode %04o", file.path, now.Mode().Perm())
			err = errors.Join(err, os.Chmod(file.path, file.info.Mode()))
		}
	}
	return damage, err
}

// isSame does not go by the inode: a new file often gets the number of the one just
// removed, and on some file systems an old one does not keep its own.
func (f toolFile) isSame(now fs.FileInfo) bool {
	return now.Mode().Type() == f.info.Mode().Type() && (now.IsDir() || now.Size() == f.info.Size())
}
