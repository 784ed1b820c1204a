//go:build unix && !linux && (!freebsd || 386 || arm)

package bench

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

// A sweeper counts the processes that the user's command or killer has started, and
// kills those that are left. With no subreaper, it scans the process table for any that
// descends from the worker, is in the worker's session, has the sweeper's variable
// in its environment, or was found by an earlier scan.
type sweeper struct {
	variable string
	known    map[proclist.ID]bool // nil until a command is marked
}

func newSweeper() (*sweeper, error) {
	return &sweeper{variable: fmt.Sprintf("ATFRUN_BENCH=%016x", rand.Uint64())}, nil
}

// mark gives a command the variable.
func (sw *sweeper) mark(cmd *exec.Cmd) {
	cmd.Env = append(cmd.Environ(), sw.variable)
	if sw.known == nil {
		sw.known = map[proclist.ID]bool{}
	}
}

// resumeStopped continues what has been stopped, in a trial that has marked a command.
func (sw *sweeper) resumeStopped() {
	if sw.known == nil {
		return
	}
	for _, id := range sw.members() {
		_ = kernel.Signal(id, syscall.SIGCONT) // it may have gone
	}
}

func (*sweeper) reapOrphans(...int) {}

func (sw *sweeper) count() int { return len(sw.members()) }

func (sw *sweeper) members() []proclist.ID {
	table, err := proclist.Snapshot()
	if err != nil {
		return nil
	}
	self := os.Getpid() // also the worker's session id
	var living []proclist.ID
	for _, p := range table.All() {
		if p.PID != self && !sw.known[p.ID] && (p.Parent == self || p.Session == self || sw.isMarked(p.ID)) {
			for _, member := range append(table.Descendants(p), p) {
				sw.known[member.ID] = true
			}
		}
	}
	for _, p := range table.All() {
		if sw.known[p.ID] && p.State != proclist.Zombie {
			living = append(living, p.ID)
		}
	}
	// NetBSD gives no start time during an exec. Forget such a process, since by the
	// next scan its pid may have been reused.
	maps.DeleteFunc(sw.known, func(id proclist.ID, _ bool) bool { return id.Start == 0 })
	return living
}

func (sw *sweeper) isMarked(id proclist.ID) bool {
	environ, _ := id.Environ() // what cannot be read is not ours
	return slices.Contains(environ, sw.variable)
}

// sweep does nothing if no command was marked: a shape's members exit when their witness closes.
func (sw *sweeper) sweep() {
	for began := time.Now(); sw.known != nil && time.Since(began) < sweepLimit; time.Sleep(time.Millisecond) {
		left := sw.members()
		if len(left) == 0 {
			break
		}
		for _, id := range left {
			_, _ = killtree.Kill(id) // the next pass tries again
		}
	}
	sw.known = nil
}
