// Package evidence decides which processes belong to a tree where the kernel has no
// container for it, as on macOS.
//
// A [Search] weighs sessions, inherited marks, a [Lineage] and [Pipes]. Each can lose
// a member, and none may take a stranger. The package makes no system call of its own,
// so its tests run it on every system against a simulated macOS.
package evidence

import (
	"errors"
	"slices"

	"github.com/atfrun/atfrun/proclist"
)

// A Search looks through a list of processes for those of one tree.
type Search struct {
	// Roots still have their pids, so no unrelated session has one as its number.
	Roots []proclist.Process
	// FirstStart is when the first root started.
	FirstStart uint64
	// Self is the caller's pid, which is never a member.
	Self int
	// Marked reports whether a process has inherited a mark in its environment or its
	// limits. An error means that the answer is unknown. It is told if the process
	// looks older than the tree, as a member does only after the clock was set back.
	Marked func(p proclist.Process, looksOlder bool) (bool, error)
	// Exists reports whether the process still has its pid, if only as a zombie. What was
	// read by that pid is the process's own only if it does.
	Exists func(proclist.ID) bool
	// Pipes and Lineage are nil if the tree goes without them.
	Pipes   *Pipes
	Lineage *Lineage
}

// A Result is what a search found.
type Result struct {
	Members []proclist.Process
	// Unreadable are not known to be members, but some evidence on them is missing.
	Unreadable []Unreadable
	// SawExit says that a process vanished. Its child may be missing from the list.
	SawExit bool
}

// Unreadable is a process whose marks could not be read.
type Unreadable struct {
	proclist.Process
	Cause error
}

// Among searches the processes, which are in order of pid.
func (s Search) Among(all []proclist.Process) (r Result) {
	sessions := map[int]bool{}
	for _, root := range s.Roots {
		sessions[root.PID] = true
	}
	take := func(p proclist.Process) {
		r.Members = append(r.Members, p)
		// Everything in a session descends from its leader, so a member that leads one
		// proves it all. A session that a member only belongs to may be unrelated, or
		// the caller's.
		if p.Session == p.PID {
			sessions[p.Session] = true
		}
	}

	var unproven []proclist.Process
	causes := map[int]error{}
	pipesHeld := s.Pipes != nil && s.Pipes.Held()
	// Highest pids first: the newest processes are the likeliest to fork and exit.
	for _, p := range slices.Backward(all) {
		if p.PID == s.Self {
			continue
		}
		// An older process can hold a pipe only by having been sent it, as a server may be.
		looksOlder := p.Start != 0 && p.Start < s.FirstStart
		marked := sessions[p.Session] || pipesHeld && !looksOlder && s.Pipes.heldBy(p.PID) && s.Exists(p.ID)
		if !marked {
			var err error
			if marked, err = s.Marked(p, looksOlder); errors.Is(err, proclist.ErrGone) {
				r.SawExit = true
			} else if err != nil {
				causes[p.PID] = err
			}
		}
		if marked {
			take(p)
		} else {
			unproven = append(unproven, p)
		}
	}

	if s.Lineage != nil {
		seen := s.Lineage.find(slices.Concat(s.Roots, r.Members), all, s.Exists)
		unproven = slices.DeleteFunc(unproven, func(p proclist.Process) bool {
			descends := seen.members[p.PID] && s.Exists(p.ID)
			if descends {
				take(p)
			} else if err := seen.failures[p.PID]; err != nil && p.Start >= s.FirstStart {
				causes[p.PID] = err
			}
			return descends
		})
	}

	for _, p := range unproven {
		if sessions[p.Session] {
			r.Members = append(r.Members, p)
		} else if cause := causes[p.PID]; cause != nil {
			r.Unreadable = append(r.Unreadable, Unreadable{p, cause})
		}
	}
	return r
}
