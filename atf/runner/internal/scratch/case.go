package scratch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/atfrun/atfrun/atf/internal/account"
)

const (
	// maxListed is how many names [Case.List] gives.
	maxListed  = 100
	resultName = "result"
)

// A Case is the directory of one case: its work directory and, beside that, its
// result file.
type Case struct {
	slot  *Slot
	path  string
	owner *account.Account
	// modified is when path was last modified before the case began.
	modified time.Time
	// freeWorkDir must be called once the case is no longer its slot's reusable one.
	freeWorkDir func()
}

// NewCase makes a case's directory for the owner (nil: the caller). No two in a
// run have the same path.
func (s *Slot) NewCase(owner *account.Account) (*Case, error) { return s.newCase(owner, false) }

// NewPrivateCase is [Slot.NewCase] with a work directory of mode 0700, as atf-run makes it.
func (s *Slot) NewPrivateCase(owner *account.Account) (*Case, error) { return s.newCase(owner, true) }

func (s *Slot) newCase(owner *account.Account, isPrivate bool) (*Case, error) {
	c, err := s.takeCase()
	if err == nil && isPrivate {
		_ = os.Chmod(c.WorkDir(), 0o700) // a file system that refuses has no modes
	}
	if err == nil {
		c.owner = owner
		err = c.giveToOwner()
	}
	if err != nil {
		return nil, Explain(err)
	}
	return c, nil
}

func (c *Case) giveToOwner() error {
	if c.owner == nil {
		return nil
	}
	// Change the inner directory first: once the outer one belongs to another user,
	// that user can replace its entries.
	uid, gid := int(c.owner.UID), int(c.owner.GID)
	return errors.Join(os.Lchown(c.WorkDir(), uid, gid), os.Lchown(c.path, uid, gid))
}

// WorkDir returns the directory that the case runs in.
func (c *Case) WorkDir() string { return c.path + string(filepath.Separator) + "work" }

// Path returns the case's own directory.
func (c *Case) Path() string { return c.path }

// Open opens a file in the case's own directory. It refuses what [Case.ReadResult] does, of any size.
func (c *Case) Open(name string) (*os.File, error) {
	file, _, err := openRegular(filepath.Join(c.path, name), c.owner)
	return file, err
}

// ResultFile returns where the case is to write its result.
func (c *Case) ResultFile() string { return c.path + string(filepath.Separator) + resultName }

// ReadResult returns the content of the result file. It refuses a file that is
// longer than limit, is not regular, or does not belong to the case's owner.
func (c *Case) ReadResult(limit int64) ([]byte, error) {
	file, size, err := openRegular(c.ResultFile(), c.owner)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if size > limit {
		return nil, fmt.Errorf("it is larger than %d bytes", limit)
	}
	content := make([]byte, size)
	n, err := io.ReadFull(file, content)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil // it is being rewritten, and is judged as it stands
	}
	return content[:n], err
}

// List returns up to maxListed names in the work directory, sorted, and "..." if there are more.
func (c *Case) List() []string {
	dir, err := openDir(c.WorkDir())
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(maxListed + 1) // an empty directory is io.EOF
	slices.Sort(names)
	if len(names) > maxListed {
		names[maxListed] = "..."
	}
	return names
}

// Keep moves the work directory to a private directory beside the area, which no
// run removes, and returns its new path.
func (c *Case) Keep() (string, error) {
	parent, err := os.MkdirTemp(filepath.Dir(c.slot.area.path), keptPrefix)
	if err != nil {
		return "", err
	}
	// Move the work directory's parent, which the case cannot have replaced with a link.
	kept := filepath.Join(parent, "case")
	if err := os.Rename(c.path, kept); err != nil {
		_ = os.Remove(parent)
		return "", err
	}
	return filepath.Join(kept, "work"), nil
}

// Remove removes the work directory, and returns what it had to unmount. The
// case's own directory may stay until the next case has begun.
func (c *Case) Remove() (unmounted []string, err error) {
	if c.owner == nil {
		if c.freeWorkDir = pin(c.WorkDir()); removeIfEmpty(c.WorkDir()) {
			c.slot.reusable = c
			return nil, nil
		}
		c.freeWorkDir()
	}
	return removeTree(c.path)
}
