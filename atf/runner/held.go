package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/atfrun/atfrun/atf/internal/exittext"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

// A heldTree is the process tree of a server or a set-up case. It fails if it prints too much
// or loses its supervisor. A server's also fails when its command does, or nothing of it is left.
type heldTree struct {
	*execution
	// name lists the names of its fixtures, for messages.
	name string
	// command and variables are set only for a server. Its commands and its cases get the variables.
	command   *killtree.Child
	variables []string
	// setUp and needs are set only for a set-up case. The fixtures that it needs stay up as long
	// as the tree does, since its processes may still be using them.
	setUp model.CaseID
	needs []string
	// fixtures counts the tree's fixtures that have not ended. [fixtures.mu] guards it.
	fixtures int

	// failure is nil until the tree fails, and is then the outcome of its cases. alive ends then.
	failure  atomic.Pointer[model.Outcome]
	alive    context.Context
	markDead context.CancelFunc
	// stopWatching returns when the tree has been killed.
	stopWatching func()
}

const (
	// checkInterval is how often a tree is looked at, since no event tells of a daemon's exit.
	checkInterval = 250 * time.Millisecond
	// exitStatusLimit is how long a command that has vanished is given to report its status.
	exitStatusLimit = time.Second
)

// newHeldTree lifts the limits on memory and processes, which are for cases.
func newHeldTree(e *execution, fixtures ...string) *heldTree {
	e.slot.dropLimitsUnless(killtree.Limits{})
	t := &heldTree{execution: e, name: strings.Join(fixtures, ", "), fixtures: len(fixtures)}
	t.alive, t.markDead = context.WithCancel(context.Background())
	return t
}

// watch kills the tree as soon as it fails, since it could fill the disk before its last case
// ends. It records what it finds in a new result, because a set-up case's own is emitted earlier.
func (t *heldTree) watch() {
	t.result = &model.Result{}
	watching, stop := context.WithCancel(t.alive)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		t.checkUntil(watching.Done())
		running, _ := t.slot.supervisor.Processes() // the kill reports the same error
		t.result.Ended = treewatch.Describe(running)
		t.endTree(step{stop: treewatch.Interrupt})
	})
	t.stopWatching = func() {
		stop()
		watcher.Wait()
	}
}

func (t *heldTree) checkUntil(done <-chan struct{}) {
	var exited <-chan struct{}
	if t.command != nil {
		exited = t.command.Done()
	}
	for isDaemon := false; ; {
		select {
		case <-done:
			return
		case <-exited:
			exited, isDaemon = nil, true
		case <-time.After(checkInterval):
		}
		if isDaemon || t.hasTooMuchOutput() || !t.slot.supervisor.Alive() { // only then is a list of processes worth its cost
			t.check()
		}
	}
}

// check reports whether the tree is alive, and fails it if it is not. It asks the kernel,
// since the supervisor may not yet have reported a death that a case has just caused.
func (t *heldTree) check() bool {
	if t.alive.Err() != nil {
		return false
	}
	running, err := t.slot.supervisor.Processes() // this also waits for the end of a dying supervisor
	death := t.causeOfDeath(running, err)
	switch {
	case !t.slot.supervisor.Alive():
		t.fail("was lost: " + killtree.ErrSupervisorDied.Error())
	case death != "":
		t.fail("died: " + death)
	case t.hasTooMuchOutput():
		t.fail(fmt.Sprintf("wrote more than %v bytes of output", t.options.OutputLimit))
	}
	return t.alive.Err() == nil
}

// causeOfDeath returns "" for a server that is alive or cannot be looked at, and for a set-up
// case, which need leave nothing running.
func (t *heldTree) causeOfDeath(running []proclist.Process, listErr error) string {
	running = slices.DeleteFunc(running, func(p proclist.Process) bool { return p.State >= proclist.Exiting })
	if t.command == nil || slices.ContainsFunc(running, func(p proclist.Process) bool { return p.PID == t.command.PID() }) {
		return ""
	}
	select {
	case <-t.command.Done():
	case <-time.After(exitStatusLimit):
		return ""
	}
	switch status, err := t.command.Wait(); {
	case err != nil:
		return err.Error()
	case treewatch.ExitOf(status) != model.Exit{}:
		return "its command " + exittext.Describe(treewatch.ExitOf(status))
	case listErr != nil || len(running) > 0 || t.hasLeftovers():
		return ""
	}
	return "its command exited with code 0, and nothing that it started is running"
}

// hasLeftovers is slower than a list of processes, but also finds a daemon during its double fork.
func (t *heldTree) hasLeftovers() bool {
	defer t.runner.clock.BlockPause()()
	leftovers, err := t.slot.supervisor.Leftovers()
	_ = t.slot.supervisor.Resume() // if the supervisor has died, check says so
	return err == nil && len(leftovers) > 0
}

// fail breaks the tree's cases. Only the first call counts.
func (t *heldTree) fail(what string, details ...string) {
	outcome := broken(fmt.Sprintf("Fixture %s %s", t.name, what))
	outcome.Details = append(lastLines("the fixture", t.slot.stdout.Output(), t.slot.stderr.Output()), details...)
	t.failure.CompareAndSwap(nil, &outcome)
	t.markDead()
}

// end ends a tree that is being watched, gives its slot back, and returns what was found.
func (t *heldTree) end(hasFailed bool) *model.Result {
	t.stopWatching()
	t.warn("its processes were ended early", t.supervisorErr)
	t.removeJail()
	hideVariables(t.result, t.program)
	t.follower.Stop()
	t.result.Stdout, t.result.Stderr = t.slot.stdout.Output(), t.slot.stderr.Output()
	t.releaseFiles(t.options.keeps(hasFailed))
	t.runner.giveBackHeldSlot(t.slot.number)
	return t.result
}
