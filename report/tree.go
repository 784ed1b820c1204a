package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// TreeOptions say how [DrawTree] draws.
type TreeOptions struct {
	// Limit is the most processes to draw; 0 draws all. A larger tree is
	// thinned where it repeats itself, and the rest is counted by name.
	Limit int
	Color bool
}

// DrawTree returns printable lines that show processes as a tree.
func DrawTree(census model.Census, options TreeOptions) []string {
	var lines []string
	for _, line := range treeLines(census, options.Limit, wholeText) {
		lines = append(lines, palette(options.Color).join(line, ""))
	}
	return lines
}

// In a tree over its limit, this many siblings with one command stand for all,
// and nothing deeper than this is drawn.
const (
	alikeDrawn = 3
	depthDrawn = 12
	// depthIndented keeps a drawing of a long chain from growing as its square.
	depthIndented = 40
)

// A branch is a process with its place in a drawing.
type branch struct {
	process *model.Process
	depth   int
	// lead goes before the process, and trail before further lines about it.
	lead, trail string
}

// layOut returns the processes to draw, in order, and counts the rest by name.
func layOut(census model.Census, limit int) (branches []branch, rest map[string]int) {
	all := census.Processes
	children := familyOf(all)
	if limit <= 0 || len(all) <= limit {
		limit = len(all)
	} else {
		children = thin(all, children, limit)
	}
	type place struct {
		index, depth int
		lead, trail  string
	}
	drawn := make([]bool, len(all))
	branches = make([]branch, 0, limit)
	for stack := []place{{index: noParent, depth: -1}}; len(stack) > 0; {
		at := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		below := children[at.index]
		if at.index != noParent {
			drawn[at.index] = true
			trail := at.trail + "   "
			if len(below) > 0 {
				trail = at.trail + "│  "
			}
			branches = append(branches, branch{&all[at.index], at.depth, at.lead, trail})
		}
		for i, child := range slices.Backward(below) {
			lead, trail := at.trail+"├─ ", at.trail+"│  "
			switch {
			case at.index == noParent:
				lead, trail = "", ""
			case at.depth >= depthIndented:
				lead, trail = fmt.Sprintf("%s(child of %d) ", at.trail, all[at.index].PID), at.trail
			case i == len(below)-1:
				lead, trail = at.trail+"└─ ", at.trail+"   "
			}
			stack = append(stack, place{child, at.depth + 1, lead, trail})
		}
	}
	rest = make(map[string]int)
	maps.Copy(rest, census.More)
	for i := range all {
		if !drawn[i] {
			rest[nameOf(&all[i])]++
		}
	}
	return branches, rest
}

const noParent = -1

// familyOf returns each process's children, by index. Only an earlier process
// can be a parent, so no census can make a cycle.
func familyOf(all []model.Process) map[int][]int {
	children := make(map[int][]int)
	indexOf := make(map[int]int, len(all))
	for i, p := range all {
		parent, found := indexOf[p.Parent]
		if !found || p.Parent == 0 {
			parent = noParent
		}
		children[parent] = append(children[parent], i)
		indexOf[p.PID] = i
	}
	return children
}

// thin keeps at most limit processes, level by level, preferring variety: the
// one odd child among a thousand workers is likely the one that matters.
func thin(all []model.Process, children map[int][]int, limit int) map[int][]int {
	kept := make(map[int][]int)
	level := []int{noParent}
	for range depthDrawn {
		var next []int
		for _, parent := range level {
			alike := make(map[string]int)
			for _, child := range children[parent] {
				kind := nameOf(&all[child]) + "\x00" + all[child].State + "\x00" + all[child].WaitingIn
				if alike[kind]++; alike[kind] <= alikeDrawn && limit > 0 {
					kept[parent], next = append(kept[parent], child), append(next, child)
					limit--
				}
			}
		}
		level = next
	}
	return kept
}

func nameOf(p *model.Process) string {
	if p.Name == "" && len(p.Argv) > 0 {
		return p.Argv[0]
	}
	return cmp.Or(p.Name, "?")
}

// commandOf returns a process's argv, quoted so that its words can be told apart.
func commandOf(p *model.Process) string {
	if len(p.Argv) == 0 {
		return "[" + text.Line(nameOf(p)) + "]"
	}
	return text.Command("", p.Argv)
}

// factsOf returns what else the system told of a process.
func factsOf(p *model.Process) []string {
	var facts []string
	if p.Exe != "" && (len(p.Argv) == 0 || p.Exe != p.Argv[0]) {
		facts = append(facts, text.Line(p.Exe))
	}
	if p.WaitingIn != "" {
		facts = append(facts, text.Line(cmp.Or(p.State, "waiting")+" in "+p.WaitingIn))
	} else if p.State != "" {
		facts = append(facts, text.Line(p.State))
	}
	if p.CPU > 0 || p.Memory > 0 {
		facts = append(facts, "CPU "+text.Duration(p.CPU))
	}
	if p.Memory > 0 {
		facts = append(facts, text.Bytes(p.Memory))
	}
	return facts
}

// describeRest returns "and 12 more: 10 sleep, 2 sh", or "".
func describeRest(rest map[string]int) string {
	const mostNamed = 8
	names := slices.SortedFunc(maps.Keys(rest), func(a, b string) int {
		return cmp.Or(cmp.Compare(rest[b], rest[a]), cmp.Compare(a, b))
	})
	if len(names) == 0 {
		return ""
	}
	var counts []string
	for _, name := range names[:min(len(names), mostNamed)] {
		counts = append(counts, fmt.Sprintf("%d × %s", rest[name], text.Clip(text.Line(name), 80)))
	}
	if len(names) > mostNamed {
		counts = append(counts, "...")
	}
	return fmt.Sprintf("and %d more: %s", model.Census{More: rest}.Count(), strings.Join(counts, ", "))
}

func treeLines(census model.Census, limit int, room room) []line {
	branches, rest := layOut(census, limit)
	var lines []line
	for _, b := range branches {
		row := line{{faint, b.lead}, {aside, fmt.Sprint(b.process.PID)}, {plain, " " + room.clip(commandOf(b.process))}}
		if facts := factsOf(b.process); len(facts) > 0 {
			row = append(row, styled{faint, "  (" + strings.Join(facts, ", ") + ")"})
		}
		lines = append(lines, row)
		if b.process.Cause != "" {
			lines = append(lines, line{{faint, b.trail}, {bad, text.Line(b.process.Cause)}})
		}
		lines = append(lines, room.head(b.trail+"| ", b.process.Inspection)...)
	}
	if more := describeRest(rest); more != "" {
		lines = append(lines, line{{plain, more}})
	}
	return lines
}
