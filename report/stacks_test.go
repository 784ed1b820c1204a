package report

import (
	"strings"
	"testing"

	"github.com/atfrun/atfrun/atf/model"
)

func TestTheConsoleHasTheUsersFramesAndAFullReportAll(t *testing.T) {
	p := &model.Process{Stacks: []model.Stack{
		{Kind: model.GoroutineStack, Count: 2, In: "sync.(*Mutex).Lock", Frames: []model.Frame{
			{Function: "runtime.gopark"},
			{Function: "sync.(*Mutex).Lock", File: "sync/mutex.go", Line: 46},
			{Function: "example.com/bank.Take", File: "/src/bank.go", Line: 5, Own: true},
			{Function: "testing.tRunner"},
		}},
		{Kind: model.GoroutineStack, Count: 1, In: "os/signal.loop", Frames: []model.Frame{{Function: "os/signal.loop"}}},
	}}
	same(t, "the console", "2 goroutines in sync.(*Mutex).Lock\n  at bank.Take (bank.go:5)\n", plainText(stackLines(p, consoleLimits)))
	same(t, "a full report", `2 goroutines in sync.(*Mutex).Lock
  at example.com/bank.Take (/src/bank.go:5)
  at testing.tRunner
  calling sync.(*Mutex).Lock (sync/mutex.go:46)
  calling runtime.gopark
goroutine in os/signal.loop
  at os/signal.loop
`, plainText(stackLines(p, fullReportLimits)))
}

func TestWhereAProcessWasIsShortAndStaysText(t *testing.T) {
	const escape = "\x1b[2J"
	p := &model.Process{NoStacks: escape, CheckOutput: model.CheckOutput{Stderr: strings.Repeat(escape+"\n", 100) + "last"}}
	for range 10 {
		stack := model.Stack{In: escape + "\n", Args: []string{escape}}
		for range 20 {
			stack.Frames = append(stack.Frames, model.Frame{Function: escape, File: escape, Own: true})
		}
		p.Stacks = append(p.Stacks, stack)
	}
	brief := plainText(stackLines(p, consoleLimits))
	same(t, "lines", briefStacks*(briefFrames+2)+3+briefOutputLines, strings.Count(brief, "\n"))
	same(t, "what is left out is counted", true, strings.Contains(brief, "[15 more frames]\n[6 more stacks in the full report]\n"))
	same(t, "the output's end is shown", true, strings.HasSuffix(brief, "| last\n"))
	same(t, "an escape", false, strings.Contains(brief+plainText(stackLines(p, fullReportLimits)), escape))
}
