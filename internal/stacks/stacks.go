// Package stacks works out call stacks: from a stopped process's memory, and from what
// a debugger or Go's runtime printed. It starts and signals nothing, and trusts none
// of its input.
package stacks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

const (
	// MaxFrames is how many of a stack's innermost frames are kept.
	MaxFrames = 64
	// maxStacks is how many different stacks of one process are kept.
	maxStacks = 30
)

// merge counts identical stacks as one, and puts first those that tell the user most.
func merge(all []model.Stack) []model.Stack {
	var merged []model.Stack
	indexOf := map[string]int{}
	for _, stack := range all {
		key := fmt.Sprint(stack.Frames)
		if i, seen := indexOf[key]; seen {
			merged[i].Count++
		} else if len(stack.Frames) > 0 {
			indexOf[key], stack.Count, stack.In = len(merged), 1, callOf(stack.Frames)
			merged = append(merged, stack)
		}
	}
	slices.SortStableFunc(merged, func(a, b model.Stack) int { return cmp.Compare(rank(a), rank(b)) })
	return merged[:min(len(merged), maxStacks)]
}

func rank(stack model.Stack) int {
	switch {
	case !slices.ContainsFunc(stack.Frames, isOwn):
		return 3
	case stack.In == "testing.(*T).Run" || stack.In == "testing.(*M).Run" || stack.In == "testing.(*T).Parallel":
		return 2 // it only waits for another test
	case !slices.ContainsFunc(stack.Frames, func(f model.Frame) bool { return f.Function == "testing.tRunner" }):
		return 1
	}
	return 0
}

func isOwn(f model.Frame) bool { return f.Own }

// callOf names the call that the user's code made last, or with none of that, the innermost call.
func callOf(frames []model.Frame) string {
	own := slices.IndexFunc(frames, isOwn)
	if own < 0 {
		return frames[0].Function
	}
	for _, frame := range slices.Backward(frames[:own]) {
		switch name := frame.Function; name {
		case "":
		case "runtime.asyncPreempt", "runtime.morestack":
			return "" // it was running, and the scheduler interrupted it
		case "runtime.chanrecv1", "runtime.chanrecv2":
			return "a receive from a channel"
		case "runtime.chansend1":
			return "a send to a channel"
		case "runtime.selectgo", "runtime.block":
			return "a select"
		case "runtime.raceread", "runtime.racewrite", "runtime.racereadrange", "runtime.racewriterange",
			"runtime.racefuncenter", "runtime.racefuncexit", "racefuncenter", "racecalladdr", "racecall":
			return "" // it was running, and the compiler added the call for the race detector
		default:
			return publicName(name)
		}
	}
	return ""
}

// publicName undoes the decoration of a C library's aliases, such as __GI___libc_read.
func publicName(function string) string {
	name, _, _ := strings.Cut(function, "@")
	if !strings.HasPrefix(name, "_") || strings.ContainsAny(name, ":.") {
		return name
	}
	for _, prefix := range []string{"GI_", "libc_", "sys_"} {
		name = strings.TrimPrefix(strings.TrimLeft(name, "_"), prefix)
	}
	return name
}
