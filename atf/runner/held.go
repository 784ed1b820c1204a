package runner

import (
	"bytes"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/treewatch"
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

// endHeldTree ends a tree that was left running for a fixture, and gives its slot back.
// What it finds goes into a new result, since a set-up case's own has been reported.
func (e *execution) endHeldTree(hasFailed bool) *model.Result {
	e.result = &model.Result{}
	running, _ := e.slot.supervisor.Processes() // the kill reports the same error
	e.result.Ended = treewatch.Describe(running)
	e.endTree(step{stop: treewatch.Interrupt})
	e.warn("its processes were ended early", e.supervisorErr)
	e.removeJail()
	hideVariables(e.result, e.program)
	e.stopFollowing()
	e.result.Stdout, e.result.Stderr = e.slot.stdout.Output(), e.slot.stderr.Output()
	e.releaseFiles(e.options.keeps(hasFailed))
	e.runner.giveBackHeldSlot(e.slot.number)
	return e.result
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
