package scratch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/atfrun/atfrun/atf/internal/account"
)

const (
	// listedAtMost is how many names [Case.List] gives.
	listedAtMost = 100
	resultName   = "result"
)

// A Case is the directory of one case: its work directory and, beside that, its
// result file.
type Case struct {
	slot  *Slot
	path  string
	owner *account.Account
}

// NewCase makes a case's directory for the owner (nil: the caller). No two in a
// run have the same path.
func (s *Slot) NewCase(owner *account.Account) (*Case, error) {
	c, err := s.takeCase()
	if err == nil && owner != nil {
		c.owner = owner
		// The inner one first: once the outer is another's, its entries can change.
		err = errors.Join(os.Lchown(c.WorkDir(), int(owner.UID), int(owner.GID)), os.Lchown(c.path, int(owner.UID), int(owner.GID)))
	}
	if err != nil {
		return nil, Explain(err)
	}
	return c, nil
}

// WorkDir returns the directory that the case runs in.
func (c *Case) WorkDir() string { return c.path + string(filepath.Separator) + "work" }

// ResultFile returns where the case is to write its result.
func (c *Case) ResultFile() string { return c.path + string(filepath.Separator) + resultName }

// ReadResult returns the result file, unless it is longer than limit or anything
// but a regular file of the case's own making.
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

// List returns the sorted names in the work directory, or some of a great many.
func (c *Case) List() []string {
	dir, err := openDir(c.WorkDir())
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(listedAtMost + 1) // an empty directory is io.EOF
	slices.Sort(names)
	if len(names) > listedAtMost {
		names[listedAtMost] = "..."
	}
	return names
}

// Keep moves the work directory to a private place beside the area, which
// nothing sweeps, and returns its new path.
func (c *Case) Keep() (string, error) {
	parent, err := os.MkdirTemp(filepath.Dir(c.slot.area.path), keptPrefix)
	if err != nil {
		return "", err
	}
	// The case's own directory is moved, since the case cannot have replaced that.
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
	if c.owner == nil && removeIfEmpty(c.WorkDir()) {
		c.slot.husk = c
		return nil, nil
	}
	return removeTree(c.path)
}
