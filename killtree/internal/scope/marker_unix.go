//go:build unix

package scope

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

func init() {
	provide(Marker, implementation{open: func(s *Scope) (mechanism, error) { return &marker{tag: s.tag}, nil }})
}

// marksVariable holds the marks of every scope that a process was started in,
// outermost first and separated by spaces.
const marksVariable = "KILLTREE_MARKS"

// marker is the marker strategy. It recognises an orphan by the mark in its
// environment, or by a session that a member of the tree founded.
type marker struct {
	passive
	tag string
	// serial differs for each tree, so that one which escaped is never laid at
	// the door of the next.
	serial int
	used   bool
}

func (m *marker) mark() string { return m.tag + "." + strconv.Itoa(m.serial) + "." }

func (m *marker) reset() { m.serial, m.used = m.serial+1, false }

func (m *marker) prepare(cmd *exec.Cmd) error {
	cmd.Env, m.used = withMark(cmd.Env, m.mark()), true
	return nil
}

// WithTag returns env with a mark that [FindMarked] will know by the tag.
func WithTag(env []string, tag string) []string { return withMark(env, tag+".") }

func withMark(env []string, own string) []string {
	// Outer marks are kept even for a command that is given a clean environment.
	marks := strings.Fields(os.Getenv(marksVariable))
	for _, mark := range marksIn(env) {
		if !slices.Contains(marks, mark) {
			marks = append(marks, mark)
		}
	}
	return append(slices.Clip(env), marksVariable+"="+strings.Join(append(marks, own), " "))
}

func marksIn(env []string) []string {
	for _, entry := range slices.Backward(env) {
		if marks, ok := strings.CutPrefix(entry, marksVariable+"="); ok {
			return strings.Fields(marks)
		}
	}
	return nil
}

func (m *marker) seeds(v view) ([]proclist.Process, error) {
	if !m.used {
		return nil, nil
	}
	return findMarked(v, m.mark())
}

// findMarked returns the roots and the processes that evidence ties to them.
// Any mark that begins with prefix counts.
func findMarked(v view, prefix string) ([]proclist.Process, error) {
	// A daemon that forks and exits during a search is in neither place when it
	// is looked for, so a search that met a vanishing process proves nothing.
	const searches = 3
	for search := 1; ; search++ {
		table, err := v.table()
		if err != nil {
			return v.roots, err
		}
		found, unsettled := searchTable(table, v, prefix)
		if !unsettled || search == searches {
			return append(found, v.roots...), nil
		}
		v.table = proclist.Snapshot
	}
}

func searchTable(table *proclist.Table, v view, prefix string) (found []proclist.Process, unsettled bool) {
	sessions := map[int]bool{}
	for _, root := range v.roots {
		sessions[root.PID] = true // whether it leads one or not, no stranger can
	}
	var unproven []proclist.Process
	// Newest first, as near as pids tell: those are the likeliest to move on.
	for _, p := range slices.Backward(table.All()) {
		if p.Start != 0 && p.Start < v.since || p.PID == os.Getpid() {
			continue
		}
		if sessions[p.Session] {
			unproven = append(unproven, p)
			continue
		}
		marked, err := bearsMark(p, prefix)
		unsettled = unsettled || errors.Is(err, proclist.ErrGone)
		if !marked {
			unproven = append(unproven, p)
			continue
		}
		found = append(found, p)
		// Everything in a session descends from its founder. A session that a
		// marked process merely sits in may be a stranger's, or the caller's.
		if p.Session == p.PID {
			sessions[p.Session] = true
		}
	}
	for _, p := range unproven {
		if sessions[p.Session] {
			found = append(found, p)
		}
	}
	return found, unsettled
}

func bearsMark(p proclist.Process, prefix string) (bool, error) {
	if p.State == proclist.Zombie {
		return false, nil
	}
	var env []string
	var err error
	// In the middle of an exec the environment reads as empty, and in the middle
	// of an exit too.
	kernel.Poll(time.Now().Add(5*time.Millisecond), func() bool {
		if env, err = p.Environ(); len(env) > 0 || err != nil {
			return true
		}
		now, lookupErr := kernel.Lookup(p.ID)
		if err = lookupErr; now.State == proclist.Exiting || now.State == proclist.Zombie {
			err = proclist.ErrGone
		}
		return err != nil || now.State != proclist.Running && now.State != proclist.Blocked
	})
	return slices.ContainsFunc(marksIn(env), func(mark string) bool { return strings.HasPrefix(mark, prefix) }), err
}

// FindMarked returns what can be tied by its marks or its session to the scope
// with this tag, whose roots were these. It is for a scope whose process died.
func FindMarked(tag string, roots []proclist.ID) ([]proclist.Process, error) {
	return findMarked(newView(roots), tag+".")
}
