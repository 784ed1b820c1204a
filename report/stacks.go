package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// What the console shows of one process. A full report shows all.
const (
	briefStacks      = 4
	briefFrames      = 5
	briefOutputLines = 8
)

// runningLines names the tests that a program was in.
func runningLines(tests []string, limits textLimits) []line {
	if len(tests) == 0 {
		return nil
	}
	return []line{{{strong, "running:"}, {plain, " " + limits.clip(text.Line(strings.Join(tests, ", ")))}}}
}

// stackLines returns the lines that say where a hung process was.
func stackLines(p *model.Process, limits textLimits) []line {
	shown, more := p.Stacks, 0
	if !limits.isFull() {
		shown = slices.DeleteFunc(slices.Clone(shown), func(s model.Stack) bool { return len(ownFrames(s)) == 0 })
		more = len(shown) - briefStacks
		shown = shown[:min(len(shown), briefStacks)]
	}
	var lines []line
	for _, stack := range shown {
		lines = append(lines, line{{caution, limits.clip(stackHeading(stack))}})
		lines = append(lines, frameLines(stack, limits)...)
	}
	if more > 0 {
		lines = append(lines, line{{faint, "[" + text.Count(more, "more stack") + " in the full report]"}})
	}
	if p.NoStacks != "" {
		lines = append(lines, line{{faint, "no stack: " + limits.clip(text.Line(p.NoStacks))}})
	}
	lines = append(lines, outputSoFar("stdout", p.CheckOutput.Stdout, limits)...)
	return append(lines, outputSoFar("stderr", p.CheckOutput.Stderr, limits)...)
}

// ownFrames returns the frames in the user's own code. It leaves out those of a stripped
// program, of which nothing is known.
func ownFrames(stack model.Stack) []model.Frame {
	return slices.DeleteFunc(slices.Clone(stack.Frames), func(f model.Frame) bool { return !f.Own || f.Function+f.File == "" })
}

// stackHeading returns a phrase such as "2 goroutines in sync.(*Mutex).Lock".
func stackHeading(stack model.Stack) string {
	heading := stack.Kind.String()
	if stack.Count > 1 {
		heading = text.Count(stack.Count, heading)
	}
	if stack.In == "" {
		return heading
	}
	heading += " in " + text.Line(stack.In)
	if len(stack.Args) > 0 {
		heading += " " + text.Command("", stack.Args)
	}
	return heading
}

// frameLines begins with the user's innermost frame. A full report ends with the calls
// that were under way inside that one.
func frameLines(stack model.Stack, limits textLimits) (lines []line) {
	add := func(word string, frames []model.Frame) {
		for _, f := range frames {
			tone := faint
			if f.Own {
				tone = plain
			}
			lines = append(lines, line{{faint, "  " + word + " "}, {tone, limits.clip(frameText(f, stack.Kind, limits.isFull()))}})
		}
	}
	if !limits.isFull() {
		own := ownFrames(stack)
		if add("at", own[:min(len(own), briefFrames)]); len(own) > briefFrames {
			lines = append(lines, line{{faint, "  [" + text.Count(len(own)-briefFrames, "more frame") + "]"}})
		}
		return lines
	}
	first := max(0, slices.IndexFunc(stack.Frames, func(f model.Frame) bool { return f.Own }))
	inner := slices.Clone(stack.Frames[:first])
	slices.Reverse(inner)
	add("at", stack.Frames[first:])
	add("calling", inner)
	return lines
}

// frameText returns "FUNCTION (FILE:LINE)", or as much as is known.
func frameText(f model.Frame, kind model.StackKind, isFull bool) string {
	function, place := f.Function, f.File
	if !isFull && place != "" {
		place = path.Base(place)
	}
	if !isFull && kind == model.GoroutineStack {
		function = function[strings.LastIndexByte(function, '/')+1:]
	}
	if f.Line > 0 {
		place += fmt.Sprint(":", f.Line)
	}
	if function != "" && place != "" {
		return text.Line(function + " (" + place + ")")
	}
	return text.Line(cmp.Or(function, place, "?"))
}

func outputSoFar(name, output string, limits textLimits) []line {
	if output == "" {
		return nil
	}
	heading := "the check's " + name + " so far"
	if all := slices.Collect(strings.Lines(output)); !limits.isFull() && len(all) > briefOutputLines {
		heading, output = heading+" ends", strings.Join(all[len(all)-briefOutputLines:], "")
	}
	return append([]line{{{caution, heading + ":"}}}, limits.head("  | ", output)...)
}
