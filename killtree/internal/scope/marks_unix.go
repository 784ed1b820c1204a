//go:build unix

package scope

import (
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

// marksVariable holds the marks of every scope that a process was started in,
// outermost first and separated by spaces.
const marksVariable = "KILLTREE_MARKS"

// WithTag returns env with a mark that [KillAbandoned] can find, given the tag.
func WithTag(env []string, tag string) []string { return withMark(env, tag+".") }

// HasTag reports whether the process is known to have the mark of [WithTag].
func HasTag(p proclist.Process, tag string) bool {
	marked, _ := (&marks{prefix: tag + "."}).inEnviron(p)
	return marked
}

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

// marks are what the processes of one tree inherit.
type marks struct {
	// prefix begins a mark in the environment.
	prefix string
	// limit is nil if the tree has no mark in a limit.
	limit *limitMark
	// stuckInExec holds the pids for which readLimit has already timed out.
	stuckInExec []int
}

// inLimit reports whether the process has the mark in its limit. It does not wait.
func (m *marks) inLimit(p proclist.Process) bool {
	if m.limit == nil {
		return false
	}
	limit, err := kernel.MarkLimit(p.PID)
	return err == nil && m.limit.covers(limit)
}

// foundOn reports whether the process has one of the marks. An error means that
// the answer is unknown.
func (m *marks) foundOn(p proclist.Process, looksOlder bool) (bool, error) {
	if looksOlder {
		// On NetBSD a member looks this old if the clock was set back, so check the
		// limit, which is cheap to read.
		return m.inLimit(p), nil
	}
	if p.State == proclist.Zombie {
		return false, nil
	}
	if m.limit == nil {
		return m.inEnviron(p)
	}
	limit, err := m.readLimit(p)
	if err != nil || m.limit.covers(limit) {
		return err == nil, err
	}
	marked, err := m.inEnviron(p)
	if limit >= lowestMark && !errors.Is(err, proclist.ErrGone) {
		// The limit is unlimited or another tree's mark, so an unreadable environment
		// does not matter: only root could have raised our mark to that.
		err = nil
	}
	return marked, err
}

// execTimeout is how long the limit of a process in an exec is waited for.
const execTimeout = 500 * time.Millisecond

func (m *marks) readLimit(p proclist.Process) (limit uint64, err error) {
	deadline := time.Now().Add(execTimeout)
	if slices.Contains(m.stuckInExec, p.PID) {
		deadline = time.Time{}
	}
	read := kernel.Poll(deadline, func() bool {
		limit, err = kernel.MarkLimit(p.PID)
		if errors.Is(err, syscall.EBUSY) && isExiting(p.ID) {
			err = proclist.ErrGone
		}
		return !errors.Is(err, syscall.EBUSY)
	})
	if !read && !deadline.IsZero() {
		m.stuckInExec = append(m.stuckInExec, p.PID)
	}
	return limit, err
}

func isExiting(id proclist.ID) bool {
	now, err := kernel.Lookup(id)
	return errors.Is(err, proclist.ErrGone) || now.State >= proclist.Exiting
}

func (m *marks) inEnviron(p proclist.Process) (bool, error) {
	var env []string
	var err error
	// In the middle of an exec the environment reads as empty, and in the middle
	// of an exit too.
	kernel.Poll(time.Now().Add(5*time.Millisecond), func() bool {
		if env, err = p.Environ(); len(env) > 0 || err != nil {
			return true
		}
		now, lookupErr := kernel.Lookup(p.ID)
		if err = lookupErr; now.State >= proclist.Exiting {
			err = proclist.ErrGone
		}
		return err != nil || now.State != proclist.Running && now.State != proclist.Blocked
	})
	return slices.ContainsFunc(marksIn(env), func(mark string) bool { return strings.HasPrefix(mark, m.prefix) }), err
}
