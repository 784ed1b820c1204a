package runner

import (
	"bytes"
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

// A fixture's tree outlives the job that started it, so it has a slot that is no job's. That
// gives it all that a case has: a supervisor that ends it if the runner dies, a directory, and pauses.

// firstHeldSlot returns the lowest number of a slot that neither a job nor a listing uses.
func (r *Runner) firstHeldSlot() int { return max(r.options.Jobs, minListers) }

// takeHeldSlot returns the number of a slot that is the caller's until giveBackHeldSlot.
func (r *Runner) takeHeldSlot() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	free := slices.Index(r.isHeld, false)
	if free < 0 {
		free, r.isHeld = len(r.isHeld), append(r.isHeld, false)
	}
	r.isHeld[free] = true
	return r.firstHeldSlot() + free
}

func (r *Runner) giveBackHeldSlot(number int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isHeld[number-r.firstHeldSlot()] = false
}

// A heldTree is the process tree of a server or a set-up case. It fails if it prints too much
// or loses its supervisor. A server's also fails when its command does, or nothing of it is left.
type heldTree struct {
	*execution
	// name is that of its fixtures.
	name string
	// command and variables are a server's. The latter are for its commands and its cases.
	command   *killtree.Child
	variables []string
	// setUp and needs are a set-up case's. Its processes may still be using what it needed.
	setUp model.CaseID
	needs []string
	// fixtures counts those that it is part of and that are not over. [fixtures.mu] guards it.
	fixtures int

	// alive ends once failure is set, which is then the outcome of its cases.
	failure  atomic.Pointer[model.Outcome]
	alive    context.Context
	markDead context.CancelFunc
	// stopWatching returns when the tree has been killed.
	stopWatching func()
}

const (
	// checkInterval is how often a tree is looked at, since no event tells of a daemon's exit.
	checkInterval = 250 * time.Millisecond
	// exitNewsLimit is how long a command that has vanished is given to report its status.
	exitNewsLimit = time.Second
)

// newHeldTree lifts the limits on memory and processes, which are for cases.
func newHeldTree(e *execution, fixtures ...string) *heldTree {
	e.slot.dropLimitsUnless(killtree.Limits{})
	t := &heldTree{execution: e, name: strings.Join(fixtures, ", "), fixtures: len(fixtures)}
	t.alive, t.markDead = context.WithCancel(context.Background())
	return t
}

// watch kills the tree as soon as it fails, since it may be filling the disk and its last
// case be far off. What is found goes into a new result: a set-up case's own is reported first.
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
// since news of a death that a case has just caused may still be on its way.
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
	case <-time.After(exitNewsLimit):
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

// hasLeftovers is the careful look, which also finds a daemon in the midst of its double fork.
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

// end ends a tree that is being watched, gives its slot back, and returns what it held.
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

const (
	// maxFixtureOutput is how much of the end of each of a server's streams is stored.
	maxFixtureOutput = 256 << 10
	// Every case that a fixture breaks repeats the end of its output, so that is kept short.
	maxQuotedBytes, maxQuotedLines = 2 << 10, 10
)

func lastBytes(output model.Output, limit int) []byte {
	kept := output.Tail
	if len(kept) == 0 {
		kept = output.Head
	}
	return kept[max(0, len(kept)-limit):]
}

// lastLines quotes the end of what a command printed, for the details of an outcome.
func lastLines(whose string, stdout, stderr model.Output) (quoted []string) {
	for i, output := range []model.Output{stdout, stderr} {
		text := bytes.TrimRight(lastBytes(output, maxQuotedBytes), "\r\n")
		if len(text) == 0 {
			continue
		}
		quoted = append(quoted, []string{"stdout", "stderr"}[i]+" of "+whose+":")
		lines := strings.Split(string(text), "\n")
		for _, line := range lines[max(0, len(lines)-maxQuotedLines):] {
			quoted = append(quoted, "| "+strings.TrimSuffix(line, "\r"))
		}
	}
	return quoted
}
