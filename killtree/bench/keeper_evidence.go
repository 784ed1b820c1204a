//go:build unix && !linux && (!freebsd || 386 || arm)

package bench

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

// A keeper knows what the user's command has started, and ends what is left of
// it. With no subreaper it must go by evidence: descent, the worker's sid, a
// variable in the environment, or having been seen before.
type keeper struct {
	variable string
	known    map[proclist.ID]bool // nil until a command is tagged
}

func newKeeper() (*keeper, error) {
	return &keeper{variable: fmt.Sprintf("ATFRUN_BENCH=%016x", rand.Uint64())}, nil
}

// tag marks a command, and gives it one more copy of the pipe, to outlast a redirection.
func (k *keeper) tag(cmd *exec.Cmd, pipe *os.File) {
	cmd.ExtraFiles = []*os.File{pipe}
	cmd.Env = append(cmd.Environ(), k.variable)
	k.known = map[proclist.ID]bool{}
}

func (k *keeper) count() int { return len(k.members()) }

func (k *keeper) members() []proclist.ID {
	table, err := proclist.Snapshot()
	if err != nil {
		return nil
	}
	self := os.Getpid() // which is also its sid
	var living []proclist.ID
	for _, p := range table.All() {
		if p.PID != self && !k.known[p.ID] && (p.Parent == self || p.Session == self || k.marks(p.ID)) {
			for _, member := range append(table.Descendants(p), p) {
				k.known[member.ID] = true
			}
		}
	}
	for _, p := range table.All() {
		if k.known[p.ID] && p.State != proclist.Zombie {
			living = append(living, p.ID)
		}
	}
	// NetBSD withholds the start time during an exec, and a bare pid may be a stranger's next time.
	maps.DeleteFunc(k.known, func(id proclist.ID, _ bool) bool { return id.Start == 0 })
	return living
}

func (k *keeper) marks(id proclist.ID) bool {
	environ, _ := id.Environ() // what cannot be read is not ours
	return slices.Contains(environ, k.variable)
}

// sweep has nothing to do after a tree from the catalogue, which has a lifeline.
func (k *keeper) sweep() {
	for began := time.Now(); k.known != nil && time.Since(began) < sweepLimit; time.Sleep(time.Millisecond) {
		left := k.members()
		if len(left) == 0 {
			break
		}
		for _, id := range left {
			_, _ = killtree.Kill(id) // the next pass tries again
		}
	}
	k.known = nil
}
