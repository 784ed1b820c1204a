package journal

import (
	"slices"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// With these limits a result fits in a line, even if JSON escapes every byte as six.
const (
	abridgedItems = 20
	abridgedText  = 500
)

// abridge returns a copy of r with each text and list cut short. It does not change the
// original, which other sinks share. The verdict and the number of processes stay the same.
func abridge(r model.Result) *model.Result {
	clipAll(&r.Reason, &r.Suite, &r.UnknownInterface, &r.Interpreter, &r.Backtrace)
	r.Details, r.FilesLeft, r.Metadata = clipList(r.Details), clipList(r.FilesLeft), model.Metadata{}
	r.Warnings = append(clipList(r.Warnings), "this result was too large to store whole, so its texts and lists are cut short")
	r.Leaks, r.Ended, r.Survivors = clipCensus(r.Leaks), clipCensus(r.Ended), clipCensus(r.Survivors)
	r.Hangs, r.Cuts = firstOf(r.Hangs, clipHang), firstOf(r.Cuts, clipHang)
	r.MoreSubtests += max(len(r.Subtests)-abridgedItems, 0)
	r.Subtests = firstOf(r.Subtests, func(s *model.Subtest) { clipAll(&s.Name, &s.Reason) })
	return &r
}

// abridgeFixture is abridge for a fixture.
func abridgeFixture(f model.FixtureFinished) *model.FixtureFinished {
	clipAll(&f.Failure, &f.Stdout, &f.Stderr)
	f.Command, f.Ended, f.Survivors = clipList(f.Command), clipCensus(f.Ended), clipCensus(f.Survivors)
	f.Warnings = append(clipList(f.Warnings), "this record was too large to store whole, so its texts and lists are cut short")
	return &f
}

func clipHang(hang *model.Hang) {
	hang.Tree, hang.Tests = clipCensus(hang.Tree), clipList(hang.Tests)
	// A part of a cycle would be drawn as a cycle that was never proved.
	short := slices.DeleteFunc(slices.Clone(hang.Deadlocks), func(d model.Deadlock) bool { return len(d.Steps) > abridgedItems })
	hang.Deadlocks = firstOf(short[:min(len(short), 1)], func(d *model.Deadlock) {
		d.Steps = firstOf(d.Steps, func(step *model.DeadlockStep) { clipWait(&step.Wait) })
	})
}

func clipWait(wait *model.Wait) {
	kept := min(len(wait.Files), 1)
	wait.MoreFiles += len(wait.Files) - kept
	wait.Files = firstOf(wait.Files[:kept], func(f *model.WaitedFile) { clipAll(&f.Path) })
}

func clipCensus(whole model.Census) model.Census {
	census := model.Census{Processes: firstOf(whole.Processes, func(p *model.Process) {
		clipAll(&p.Name, &p.Exe, &p.State, &p.WaitingIn, &p.Inspection, &p.Cause)
		p.Argv = clipList(p.Argv)
		clipAll(&p.Dir, &p.NoStacks, &p.CheckOutput.Stdout, &p.CheckOutput.Stderr)
		p.Waits = firstOf(p.Waits[:min(len(p.Waits), 1)], clipWait)
		p.Stacks = firstOf(p.Stacks[:min(len(p.Stacks), 1)], clipStack)
	})}
	if rest := whole.Count() - len(census.Processes); rest > 0 {
		census.More = map[string]int{"others": rest}
	}
	return census
}

func clipStack(stack *model.Stack) {
	const frames = 4
	clipAll(&stack.In)
	own := slices.DeleteFunc(slices.Clone(stack.Frames), func(f model.Frame) bool { return !f.Own })
	stack.Args, stack.Frames = nil, firstOf(own[:min(len(own), frames)], func(f *model.Frame) { clipAll(&f.Function, &f.File) })
}

func clipList(list []string) []string { return firstOf(list, func(s *string) { clipAll(s) }) }

func clipAll(texts ...*string) {
	for _, s := range texts {
		*s = text.Clip(*s, abridgedText)
	}
}

// firstOf returns copies of the first items of a list, each shortened by clip.
func firstOf[T any](list []T, clip func(*T)) []T {
	first := append([]T(nil), list[:min(len(list), abridgedItems)]...)
	for i := range first {
		clip(&first[i])
	}
	return first
}
