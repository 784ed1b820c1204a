package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/treesize"
	"github.com/atfrun/atfrun/report/internal/text"
)

// TreeOptions say how [DrawTree] draws.
type TreeOptions struct {
	// Limit is the most processes to draw; 0 draws all. In a larger tree, similar
	// siblings are left out first, and what is not drawn is counted by name.
	Limit int
	Color bool
}

// DrawTree returns printable lines that show processes as a tree.
func DrawTree(census model.Census, options TreeOptions) []string {
	return palette(options.Color).joinEach(treeLines(census, options.Limit, fullReportLimits))
}

// maxIndent keeps the drawing of a long chain from growing quadratically.
const maxIndent = 40

// A treeRow is a process with its position in a drawing.
type treeRow struct {
	process *model.Process
	depth   int
	// prefix goes before the process, and indent before further lines about it.
	prefix, indent string
}

// layOut returns the processes to draw, in order, and counts the rest by name.
func layOut(census model.Census, limit int) (rows []treeRow, rest map[string]int) {
	all := census.Processes
	children := treesize.ChildrenOf(all, func(p *model.Process) (pid, parent int) { return p.PID, p.Parent })
	if limit <= 0 || len(all) <= limit {
		limit = len(all)
	} else {
		children = treesize.Prune(children, limit, func(i int) string { return kindOf(&all[i]) })
	}
	type place struct {
		index, depth   int
		prefix, indent string
	}
	drawn := make([]bool, len(all))
	rows = make([]treeRow, 0, limit)
	for stack := []place{{index: treesize.NoParent, depth: -1}}; len(stack) > 0; {
		at := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		below := children[at.index]
		if at.index != treesize.NoParent {
			drawn[at.index] = true
			indent := at.indent + "   "
			if len(below) > 0 {
				indent = at.indent + "│  "
			}
			rows = append(rows, treeRow{&all[at.index], at.depth, at.prefix, indent})
		}
		for i, child := range slices.Backward(below) {
			prefix, indent := at.indent+"├─ ", at.indent+"│  "
			switch {
			case at.index == treesize.NoParent:
				prefix, indent = "", ""
			case at.depth >= maxIndent:
				prefix, indent = fmt.Sprintf("%s(child of %d) ", at.indent, all[at.index].PID), at.indent
			case i == len(below)-1:
				prefix, indent = at.indent+"└─ ", at.indent+"   "
			}
			stack = append(stack, place{child, at.depth + 1, prefix, indent})
		}
	}
	rest = make(map[string]int)
	maps.Copy(rest, census.More)
	for i := range all {
		if !drawn[i] {
			rest[nameOf(&all[i])]++
		}
	}
	return rows, rest
}

// kindOf is the same for two processes that a reader would take for copies.
func kindOf(p *model.Process) string {
	kind := nameOf(p) + "\x00" + p.State + "\x00" + p.WaitingIn
	if len(p.Waits) > 0 {
		kind += fmt.Sprint("\x00", p.Waits[0].Kind)
	}
	return kind
}

func nameOf(p *model.Process) string {
	if p.Name == "" && len(p.Argv) > 0 {
		return cmp.Or(p.Argv[0], "?")
	}
	return cmp.Or(p.Name, "?")
}

// atfShellCode is what atf-sh has a shell run, with the script as the next argument.
const atfShellCode = `eval "$__atf_sh"`

// commandOf returns a process's argv, quoted so that its words can be told apart.
func commandOf(p *model.Process) string {
	argv := p.Argv
	if i := slices.Index(argv, atfShellCode); i > 1 && argv[i-1] == "-c" {
		argv = slices.Concat(argv[:i-1], argv[i+1:])
	}
	// A process that sets its title pads the room of its arguments with empty ones.
	words := len(argv)
	for words > 0 && argv[words-1] == "" {
		words--
	}
	if words == 0 || len(argv)-words > 2 || words == 1 && strings.Contains(argv[0], " ") {
		argv = argv[:words]
	}
	if len(argv) == 0 {
		return "[" + text.Line(nameOf(p)) + "]"
	}
	return text.Command("", argv)
}

// exeRepeatsCommand reports whether the executable is the one that the command names,
// perhaps with a version or an extension: python3.11 for python3.
func exeRepeatsCommand(p *model.Process) bool {
	if len(p.Argv) == 0 {
		return false
	}
	base := func(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }
	suffix, found := strings.CutPrefix(base(p.Exe), base(p.Argv[0]))
	return found && strings.Trim(strings.TrimSuffix(suffix, ".exe"), ".0123456789") == ""
}

// factsOf returns a process's executable, state and resource use, where they add something.
func factsOf(p *model.Process) []string {
	var facts []string
	if p.Exe != "" && !exeRepeatsCommand(p) {
		facts = append(facts, text.Line(p.Exe))
	}
	switch {
	case len(p.Waits) > 0 && p.State != "blocked": // the notes say it in words
	case p.WaitingIn != "":
		facts = append(facts, text.Line(cmp.Or(p.State, "waiting")+" in "+p.WaitingIn))
	case p.State != "":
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

// notesOf returns the lines that go under a process.
func notesOf(p *model.Process, limits textLimits) []line {
	return append(waitNotes(p, limits), stackLines(p, limits)...)
}

// describeRest returns "and 12 more: 10 sleep, 2 sh", or "".
func describeRest(rest map[string]int) string {
	const maxNamed = 8
	names := slices.SortedFunc(maps.Keys(rest), func(a, b string) int {
		return cmp.Or(cmp.Compare(rest[b], rest[a]), cmp.Compare(a, b))
	})
	if len(names) == 0 {
		return ""
	}
	var counts []string
	for _, name := range names[:min(len(names), maxNamed)] {
		counts = append(counts, fmt.Sprintf("%d × %s", rest[name], text.Clip(text.Line(name), 80)))
	}
	if len(names) > maxNamed {
		counts = append(counts, "...")
	}
	return fmt.Sprintf("and %d more: %s", model.Census{More: rest}.Count(), strings.Join(counts, ", "))
}

func treeLines(census model.Census, limit int, limits textLimits) []line {
	rows, rest := layOut(census, limit)
	var lines []line
	for _, row := range rows {
		first := line{{faint, row.prefix}, {info, fmt.Sprint(row.process.PID)}, {plain, " " + limits.clip(commandOf(row.process))}}
		if facts := factsOf(row.process); len(facts) > 0 {
			first = append(first, styled{faint, "  (" + strings.Join(facts, ", ") + ")"})
		}
		lines = append(lines, first)
		for _, note := range notesOf(row.process, limits) {
			lines = append(lines, append(line{{faint, row.indent}}, note...))
		}
		if row.process.Cause != "" {
			lines = append(lines, line{{faint, row.indent}, {bad, text.Line(row.process.Cause)}})
		}
		lines = append(lines, limits.head(row.indent+"| ", row.process.Inspection)...)
	}
	if more := describeRest(rest); more != "" {
		lines = append(lines, line{{plain, more}})
	}
	return lines
}
