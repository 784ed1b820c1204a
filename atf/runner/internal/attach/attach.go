// Package attach reads the files that are to be stored with a bad result.
//
// The case made those files and may still be changing them, and the reader may be root
// while the case is not. So nothing is reached through a link, only plain files are
// opened, and the search and what it keeps are bounded.
package attach

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/atfrun/atfrun/atf/internal/account"
	"github.com/atfrun/atfrun/atf/model"
)

// The limits are for one attempt.
const (
	maxFiles    = 32
	maxFileSize = 4 << 20
	maxTotal    = 16 << 20
	// maxLookups bounds the names that one search reads or follows.
	maxLookups  = 100_000
	maxProblems = 10
)

// A Search says which files are wanted.
type Search struct {
	Globs []string
	// WorkDir may have been replaced by the case; its parent cannot have been.
	WorkDir string
	// StartDir is the directory that the program starts in if that is not WorkDir, or "".
	StartDir string
	// Program is the program's absolute path.
	Program string
	// Owner must own every file, unless it is nil.
	Owner *account.Account
}

// Found is what a search has found.
type Found struct {
	Files []model.Attachment
	// Problems say what was left out, and why.
	Problems []string
}

// Size returns how many bytes of the files are kept.
func (f *Found) Size() (size int64) {
	for _, file := range f.Files {
		size += file.Content.Size() - file.Content.Omitted
	}
	return size
}

func (f *Found) note(format string, args ...any) {
	if problem := fmt.Sprintf(format, args...); len(f.Problems) < maxProblems && !slices.Contains(f.Problems, problem) {
		f.Problems = append(f.Problems, problem)
	}
}

// Run searches, and returns earlier with the new files added. earlier is what was
// found before the cleanup routine, and is not changed.
func (s Search) Run(earlier Found) Found {
	found := Found{slices.Clone(earlier.Files), slices.Clone(earlier.Problems)}
	left, seen := &budget{lookups: maxLookups}, map[string]bool{}
	for _, p := range s.places() {
		dir := &directory{top: p.top, below: p.below, budget: left}
		err := doublestar.GlobWalk(dir, p.glob, func(match string, entry fs.DirEntry) error {
			name := path.Join(p.prefix, match)
			if entry.IsDir() || seen[name] {
				return nil
			}
			seen[name] = true
			return found.add(name, func(limit int64) (model.Output, error) { return dir.read(match, s.Owner, limit) })
		}, doublestar.WithNoFollow())
		for _, link := range dir.links {
			found.note("not attached: what is under %s, since it is a link", path.Join(p.prefix, link))
		}
		if errors.Is(err, errFull) {
			found.note("more files match than are attached: at most %d, of %d MiB in all", maxFiles, maxTotal>>20)
			break
		} else if err != nil {
			found.note("cannot attach %s: %v", p.glob, err)
		}
	}
	if left.cut {
		found.note("the search for files to attach was cut short: there are too many names to look at")
	}
	return found
}

var errFull = errors.New("no room for more files")

// add stores a file. One that was found before the cleanup routine is replaced only if it
// has since been appended to, so that the routine cannot destroy the evidence.
func (f *Found) add(name string, read func(limit int64) (model.Output, error)) error {
	room := maxTotal - f.Size()
	if at := slices.IndexFunc(f.Files, func(a model.Attachment) bool { return a.Name == name }); at >= 0 {
		before := f.Files[at].Content
		now, err := read(min(maxFileSize, room+before.Size()-before.Omitted))
		common := min(len(now.Head), len(before.Head))
		if err != nil || now.Size() == 0 {
			return nil
		} else if now.Size() >= before.Size() && bytes.Equal(now.Head[:common], before.Head[:common]) {
			f.Files[at].Content = now
			return nil
		}
		name += " (after the cleanup)"
	}
	if len(f.Files) == maxFiles || room == 0 {
		return errFull
	}
	if content, err := read(min(maxFileSize, room)); err != nil {
		f.note("not attached: %s, since %v", name, err)
	} else {
		f.Files = append(f.Files, model.Attachment{Name: name, Content: content})
	}
	return nil
}

// A place is a glob, and the directory below top that it starts from. Links are followed
// to reach top, and no further.
type place struct {
	top, below, glob string
	// prefix goes before the names of its files.
	prefix string
}

func (s Search) places() (places []place) {
	for _, glob := range s.Globs {
		glob = path.Clean(filepath.ToSlash(glob))
		base, rest := doublestar.SplitPattern(glob)
		if filepath.IsAbs(glob) {
			places = append(places, s.outside(filepath.Clean(base+"/"), rest))
			continue
		}
		if fs.ValidPath(base) {
			places = append(places, place{top: filepath.Dir(s.WorkDir), below: filepath.Base(s.WorkDir), glob: glob})
		}
		if s.StartDir != "" {
			places = append(places, s.outside(filepath.Join(s.StartDir, base), rest))
		}
	}
	return places
}

// outside returns the place of a directory that is not the case's own. The links by which
// the suite itself is reached are the user's or the system's, as /home is on FreeBSD.
func (s Search) outside(dir, glob string) place {
	holds := func(top, name string) bool {
		return strings.HasPrefix(name+string(os.PathSeparator), top+string(os.PathSeparator))
	}
	top := dir
	for !holds(top, s.StartDir) && !holds(top, s.Program) && top != filepath.Dir(top) {
		top = filepath.Dir(top)
	}
	below, _ := filepath.Rel(top, dir) // top is dir or above it
	return place{top: top, below: filepath.ToSlash(below), glob: glob, prefix: filepath.ToSlash(dir)}
}
