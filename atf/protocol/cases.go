package protocol

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// MaxListingSize is the most that a program may print as its list of cases.
const MaxListingSize = 64 << 20

// maxCases is the most cases that one program may have.
const maxCases = 1_000_000

// Cases returns a program's cases in the order that they are to run, given how
// its [ListInvocation] ended and what it printed. If there was none to run, the
// other arguments are ignored. A program that cannot be listed gets one case,
// [model.ListingCase], whose ListFailure says why.
func Cases(p *model.Program, end Ending, stdout io.Reader, stderr model.Output) (cases []model.Case, warnings []string) {
	l := NewLister(p)
	if !l.Done() {
		l.Read(Evidence{Ending: end, Stdout: stdout, Stderr: stderr})
	}
	return l.Cases()
}

// A Lister finds a program's cases. Most programs are run once for that, and a plain
// or TAP program not at all. A Go test binary is run again if its first listing is ambiguous.
type Lister struct {
	program *model.Program
	// next is nil once the cases are known.
	next     *listStep
	cases    []model.Case
	warnings []string
}

// A listStep is one run of a program that is being listed.
type listStep struct {
	invocation func(resultFile string) Invocation
	read       func(l *listing) (problem string)
}

// NewLister returns a Lister for the program.
func NewLister(p *model.Program) *Lister {
	if p.Package != nil && p.Package.Failure != "" {
		return &Lister{cases: []model.Case{buildFailureCase(p)}}
	}
	if _, lists := ListInvocation(p); !lists {
		return &Lister{cases: []model.Case{{Program: p, Name: model.MainCase, Metadata: withoutCleanup(p)}}}
	}
	return &Lister{program: p, next: &listStep{
		invocation: func(resultFile string) Invocation {
			invocation, _ := kindOf(p).listInvocation(p, resultFile)
			return invocation
		},
		read: kindOf(p).readListing,
	}}
}

// Done reports whether the cases are known. Until then, the caller runs
// [Lister.Invocation] in a new work directory and passes the evidence to [Lister.Read].
func (l *Lister) Done() bool { return l.next == nil }

// Invocation returns how to run the program next. It may write up to
// [MaxListingSize] bytes to resultFile, which must not exist yet.
func (l *Lister) Invocation(resultFile string) Invocation {
	return l.next.invocation(resultFile).withProgram(l.program)
}

// Read takes in how the program ended and what it wrote.
func (l *Lister) Read(e Evidence) {
	p := l.program
	found := newListing(p, e.Stdout, crlfIsNative)
	found.exit, found.file, found.wroteStderr = e.Exit, e.Result, e.Stderr.Size() > 0
	problem := found.read(e.Ending, l.next.read)
	l.next, l.cases, l.warnings = found.followUp, found.cases, nil
	if problem != "" {
		if p.Dialect == model.ATFRun {
			problem = "Invalid format for test case list: " + problem
		}
		if p.Package != nil { // a bad flag or a panic is named first, and pages may follow
			first, _, _ := bytes.Cut(e.Stderr.Head, []byte("\n"))
			problem = strings.TrimSuffix(problem+": "+excerpt(first), ": ")
		}
		l.next, l.cases = found.retry, []model.Case{listFailureCase(p, withCause(problem, explainCRLF(p.Path)), e.Stderr)}
		return
	}
	slices.SortFunc(l.cases, func(a, b model.Case) int { return strings.Compare(a.Name, b.Name) })
	for _, warning := range found.warnings.list() {
		l.warnings = append(l.warnings, p.ID+": "+warning)
	}
}

// Cases returns the cases that were found, in the form that the function [Cases] describes.
func (l *Lister) Cases() (cases []model.Case, warnings []string) { return l.cases, l.warnings }

func listFailureCase(p *model.Program, reason string, stderr model.Output) model.Case {
	return model.Case{
		Program:     p,
		Name:        model.ListingCase,
		Metadata:    &model.Metadata{Description: "Stands for a program whose cases could not be listed"},
		ListFailure: &model.ListFailure{Reason: reason, Stderr: stderr},
	}
}

// withoutCleanup returns the metadata for the cases of a program that is not
// ATF's. Such a program has no cleanup routine, whatever its Kyuafile says.
func withoutCleanup(p *model.Program) *model.Metadata {
	metadata := p.Metadata
	metadata.HasCleanup = false
	return &metadata
}

// A listing gathers the cases that a program prints. Its methods return a
// problem: the reason why the program is broken, or "".
type listing struct {
	program *model.Program
	input   *io.LimitedReader
	lines   *lineReader
	// crlf says that lines may end in CRLF even where the protocol wants LF.
	crlf        bool
	wroteStderr bool
	exit        model.Exit
	// mayFail says that the cases count whatever the exit status.
	mayFail bool
	// file is the content of the result file, if the program wrote one.
	file []byte
	// retry is the run to make next if this one has a problem, and followUp if it has
	// none. Either may be nil. What that run finds replaces what this one did.
	retry, followUp *listStep
	// limitProblem says which size limit stopped the reading, or is "".
	limitProblem string

	cases    []model.Case
	names    map[string]bool
	warnings cappedList
}

func newListing(p *model.Program, stdout io.Reader, crlf bool) *listing {
	if stdout == nil {
		stdout = strings.NewReader("")
	}
	input := &io.LimitedReader{R: stdout, N: MaxListingSize + 1}
	return &listing{program: p, input: input, lines: newLineReader(input), crlf: crlf, names: map[string]bool{}}
}

func (l *listing) read(end Ending, parse func(*listing) (problem string)) (problem string) {
	problem = parse(l)
	// A runner kills a program that lists without end, so check the size before the exit status.
	_, _ = io.Copy(io.Discard, l.input)
	switch {
	case l.input.N == 0:
		return fmt.Sprintf("Test case list is larger than %d MiB", MaxListingSize>>20)
	case end.TimedOut:
		return "Test case list timed out"
	case l.program.Dialect == model.ATFRun && !exitedWith(end.Exit, 0):
		return cmp.Or(l.limitProblem, problem, "Test program returned failure exit status for test case list")
	case end.Exit.Signal != 0:
		return "Test program received signal"
	case end.Exit.Code != 0 && !l.mayFail:
		return "Test program did not exit cleanly"
	case l.lines.err != nil:
		return "Cannot read the test case list: " + l.lines.err.Error()
	case l.limitProblem != "":
		return l.limitProblem
	case problem == "" && len(l.cases) == 0:
		return "No test cases"
	}
	return problem
}

// next reads a line, unless a limit has been passed.
func (l *listing) next() bool {
	more := l.limitProblem == "" && l.lines.next()
	if more && l.lines.truncated {
		l.limitProblem = fmt.Sprintf("Test case list has a line longer than %d MiB", maxLine>>20)
	}
	return more && l.limitProblem == ""
}

// add records a case, and reports false if its name was taken.
func (l *listing) add(name string, metadata *model.Metadata) bool {
	if l.names[name] {
		return false
	}
	l.names[name] = true
	l.cases = append(l.cases, model.Case{Program: l.program, Name: name, Metadata: metadata})
	if len(l.cases) > maxCases {
		l.limitProblem = fmt.Sprintf("Test case list has more than %d cases", maxCases)
	}
	return true
}
