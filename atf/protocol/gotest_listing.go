package protocol

import (
	"bytes"
	"cmp"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/atfrun/atfrun/atf/model"
)

// A Go test binary lists its tests on stdout, among whatever else it prints. It writes
// each name and its newline at once, so every test is the end of some line. The
// binary's table of functions says which ends of lines are tests. Where it cannot, the
// binary is run again and asked to list nothing, and what it still prints is no test.

const (
	listAllFlag  = "-test.list=^(Test|Fuzz|Example)"
	listNoneFlag = "-test.list=^$"
)

var goTestPrefixes = [...]string{"Test", "Fuzz", "Example"}

// listInvocation passes framedFlag to learn whether the binary accepts it.
func (goTestKind) listInvocation(p *model.Program, _ string) (Invocation, bool) {
	return goTestInvocation(p, framedFlag, listAllFlag), !hasNoTestFiles(p)
}

func (goTestKind) readListing(l *listing) (problem string) {
	if l.exit.Code == goPanicCode {
		g := &goListing{program: l.program, flag: unframedFlag}
		l.retry = g.step(listAllFlag, g.readAll)
		return ""
	}
	return (&goListing{program: l.program}).readAll(l)
}

// A goListing is what is known so far of a binary's tests.
type goListing struct {
	program *model.Program
	// flag is for [model.Case.Flag].
	flag      string
	functions map[string]bool
	// printed counts the lines that ended in each name.
	printed  map[string]int
	warnings cappedList
}

func (g *goListing) step(listFlag string, read func(*listing) (problem string)) *listStep {
	return &listStep{read: read, invocation: func(string) Invocation {
		return goTestInvocation(g.program, cmp.Or(g.flag, framedFlag), listFlag)
	}}
}

func (g *goListing) readAll(l *listing) (problem string) {
	g.functions = readGoBinary(g.program.Path).functions
	g.printed = g.countNames(l, func(line string) {
		g.warnings.add("ignored " + excerpt(line) + " in its listing, since the binary has no such test")
	})
	g.addCases(l)
	if slices.ContainsFunc(l.cases, func(c model.Case) bool { return g.mayNotBeTest(c.Name) }) {
		l.followUp = g.step(listNoneFlag, g.readNone)
	}
	return ""
}

// mayNotBeTest reports whether the table of functions cannot confirm a name: there is no
// table, or the name is TestMain, which is a test only if it takes a *testing.T.
func (g *goListing) mayNotBeTest(name string) bool {
	return name == "TestMain" || len(g.functions) == 0 && name != model.MainCase
}

func (g *goListing) readNone(l *listing) (problem string) {
	noise := g.countNames(l, func(string) {})
	for _, name := range slices.Sorted(maps.Keys(noise)) {
		if g.printed[name] == 0 || g.printed[name] > noise[name] || !g.mayNotBeTest(name) {
			continue
		}
		delete(g.printed, name)
		if name != "TestMain" {
			g.warnings.add("ignored " + excerpt(name) + " in its listing, since it also prints that when asked to list nothing")
		}
	}
	g.addCases(l)
	return ""
}

// countNames counts the lines that end in each test's name. It calls ignored with each line
// that looks like a test's name, but is no function of the binary.
func (g *goListing) countNames(l *listing, ignored func(line string)) map[string]int {
	counts := map[string]int{}
	for len(counts) <= maxCases && l.lines.next() {
		line := l.lines.lineEnd()
		if name := g.nameAtEndOf(line, counts); name != "" && !l.lines.unterminated {
			counts[name]++
		} else if name == "" && isGoTestName(string(line)) {
			ignored(string(line))
		}
	}
	return counts
}

// nameAtEndOf returns the longest name that ends the line, or "". Among functions it
// prefers one that was not seen yet, since "TestA" and "TestB" printed together
// may spell another test's name.
func (g *goListing) nameAtEndOf(line []byte, seen map[string]int) (longest string) {
	for name := range goTestNamesEnding(line) {
		switch {
		case len(g.functions) == 0, g.functions[name] && seen[name] == 0:
			return name
		case g.functions[name] && longest == "":
			longest = name
		}
	}
	return longest
}

// addCases adds a case for each name. A binary that lists nothing gets one case, whose run
// shows why.
func (g *goListing) addCases(l *listing) {
	metadata := withoutCleanup(g.program)
	for name := range g.printed {
		l.add(name, metadata)
	}
	if len(l.cases) == 0 {
		l.add(model.MainCase, metadata)
	}
	for i := range l.cases {
		l.cases[i].Flag = g.flag
	}
	l.warnings = g.warnings
	// A TestMain that fails after the tests does so after the listing too. Each case shows that.
	l.mayFail = g.program.Package != nil && len(g.printed) > 0
}

// goTestNamesEnding yields the ends of a line that could name a test, longest first.
func goTestNamesEnding(line []byte) iter.Seq[string] {
	line = line[max(0, len(line)-maxSymbol):]
	word := string(line[len(bytes.TrimRightFunc(line, isIdentifierRune)):])
	return func(yield func(string) bool) {
		for i := range word {
			if hasGoTestPrefix(word[i:]) && !yield(word[i:]) {
				return
			}
		}
	}
}

func isIdentifierRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func isGoTestName(name string) bool {
	return hasGoTestPrefix(name) && strings.TrimFunc(name, isIdentifierRune) == ""
}

func hasGoTestPrefix(name string) bool {
	for _, prefix := range goTestPrefixes {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			next, _ := utf8.DecodeRuneInString(rest)
			return !unicode.IsLower(next)
		}
	}
	return false
}

func hasNoTestFiles(p *model.Program) bool { return p.Package != nil && p.Package.NoTests }

// buildFailureCase returns the case that stands for a package that could not be built. Its reason
// has the first line that is not one of the go command's headings, or a step in a chain of imports.
func buildFailureCase(p *model.Program) model.Case {
	reason, importStep := "Build failed", regexp.MustCompile(`^(package|\timports) \S+( from \S+)?\n`)
	for line := range strings.Lines(p.Package.Failure) {
		if !strings.HasPrefix(line, "# ") && !importStep.MatchString(line) {
			reason += ": " + oneLine(line)
			break
		}
	}
	return listFailureCase(p, reason, model.Output{Head: []byte(p.Package.Failure)})
}
