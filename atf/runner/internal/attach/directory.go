package attach

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/account"
	"github.com/atfrun/atfrun/atf/model"
)

// A directory is the file system that a glob is matched against: what is in top/below,
// reached without following a link after top. An [os.Root] alone would follow those
// that stay inside it.
type directory struct {
	top, below string
	*budget
	// links are those that a glob led through, relative to below.
	links []string
}

// A budget is how many more names a search may read or follow.
type budget struct {
	lookups int
	// cut says that the search left something out because the lookups ran out.
	cut bool
}

var (
	errHardLink = errors.New("it is a hard link")
	errLink     = errors.New("it is a symbolic link")
	errReplaced = errors.New("it was replaced while it was being opened")
)

// enter opens a directory one level at a time.
func (d *directory) enter(name string) (*os.Root, error) {
	// With "/." the open fails on a FIFO, and does not wait for a writer.
	root, err := os.OpenRoot(d.top + "/.")
	if err != nil {
		return nil, err
	}
	reached := "."
	for level := range strings.SplitSeq(path.Join(d.below, name), "/") {
		if d.lookups--; d.lookups < 0 {
			d.cut = true
			root.Close()
			return nil, fs.ErrNotExist
		}
		inner, err := enterOne(root, level)
		root.Close()
		if reached = path.Join(reached, level); errors.Is(err, errLink) {
			d.links = append(d.links, relative(d.below, reached))
		}
		if err != nil {
			return nil, err
		}
		root = inner
	}
	return root, nil
}

// relative returns the path from base to target, where one of them holds the other.
func relative(base, target string) string {
	if above, ok := strings.CutPrefix(base+"/", target+"/"); ok {
		return path.Clean(strings.Repeat("../", strings.Count(above, "/")))
	}
	return strings.TrimPrefix(target, base+"/")
}

func enterOne(root *os.Root, name string) (*os.Root, error) {
	named, err := root.Lstat(name)
	switch {
	case err != nil:
		return nil, err
	case isLink(named):
		return nil, errLink
	case !named.IsDir():
		return nil, fs.ErrNotExist
	}
	inner, err := root.OpenRoot(name + "/.")
	if err != nil {
		return nil, err
	}
	if opened, err := inner.Stat("."); err != nil || !os.SameFile(named, opened) {
		inner.Close()
		return nil, errReplaced
	}
	return inner, nil
}

// isLink is true of a junction too, which Go calls irregular.
func isLink(info fs.FileInfo) bool { return info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 }

// Open is there for [fs.FS]. Matching needs only Stat and ReadDir.
func (*directory) Open(string) (fs.File, error) { return nil, errors.ErrUnsupported }

// Stat describes a link, and not its target.
func (d *directory) Stat(name string) (fs.FileInfo, error) {
	root, err := d.enter(path.Dir(name))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.Lstat(path.Base(name))
}

// ReadDir returns as many entries as there are lookups left for, sorted.
func (d *directory) ReadDir(name string) ([]fs.DirEntry, error) {
	root, err := d.enter(name)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	dir, err := root.Open(".")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	// Half is left for opening what matches.
	limit := d.lookups/2 + 1
	entries, _ := dir.ReadDir(limit) // an empty directory is io.EOF
	d.lookups -= len(entries)
	d.cut = d.cut || len(entries) == limit
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

// read returns a file, or limit bytes from its two ends.
func (d *directory) read(name string, owner *account.Account, limit int64) (model.Output, error) {
	file, size, err := d.open(name, owner)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return model.Output{}, errors.New("it cannot be opened: " + failure.Err.Error())
	} else if err != nil {
		return model.Output{}, err
	}
	defer file.Close()
	piece := func(offset, length int64) []byte {
		data := make([]byte, length)
		n, readErr := file.ReadAt(data, offset)
		if readErr != nil && !errors.Is(readErr, io.EOF) { // it may be shrinking
			err = errors.New("it cannot be read: " + errors.Unwrap(readErr).Error())
		}
		return data[:n]
	}
	content := model.Output{Omitted: max(size-limit, 0)}
	if size <= limit {
		content.Head = piece(0, size)
	} else {
		content.Head, content.Tail = piece(0, limit-limit/2), piece(size-limit/2, limit/2)
	}
	return content, err
}

func (d *directory) open(name string, owner *account.Account) (*os.File, int64, error) {
	root, err := d.enter(path.Dir(name))
	if err != nil {
		return nil, 0, err
	}
	defer root.Close()
	// It is looked at first, since merely opening a device can have an effect.
	named, err := root.Lstat(path.Base(name))
	switch {
	case err != nil:
		return nil, 0, err
	case isLink(named):
		return nil, 0, errLink
	case !named.Mode().IsRegular():
		return nil, 0, errors.New("it is not a regular file")
	}
	file, err := root.OpenFile(path.Base(name), openFlags, 0)
	if err != nil {
		return nil, 0, err
	}
	opened, err := file.Stat()
	if err == nil && (!opened.Mode().IsRegular() || !os.SameFile(named, opened)) {
		err = errReplaced
	} else if err == nil {
		err = checkOrigin(file, opened, owner)
	}
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, opened.Size(), nil
}
