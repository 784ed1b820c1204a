package protocol

import (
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
	if _, lists := ListInvocation(p); !lists {
		return []model.Case{{Program: p, Name: model.MainCase, Metadata: withoutCleanup(p)}}, nil
	}
	l := newListing(p, stdout, crlfIsNative)
	l.wroteStderr = stderr.Size() > 0
	if problem := l.read(end); problem != "" {
		if p.Dialect == model.ATFRun {
			problem = "Invalid format for test case list: " + problem
		}
		return []model.Case{listFailureCase(p, withCause(problem, explainCRLF(p.Path)), stderr)}, nil
	}
	slices.SortFunc(l.cases, func(a, b model.Case) int { return strings.Compare(a.Name, b.Name) })
	for _, warning := range l.warnings.list() {
		warnings = append(warnings, p.ID+": "+warning)
	}
	return l.cases, warnings
}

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

func (l *listing) read(end Ending) (problem string) {
	problem = kindOf(l.program).readListing(l)
	// A runner kills a program that lists without end, so size comes first.
	_, _ = io.Copy(io.Discard, l.input)
	switch {
	case l.input.N == 0:
		return fmt.Sprintf("Test case list is larger than %d MiB", MaxListingSize>>20)
	case end.TimedOut:
		return "Test case list timed out"
	case end.Exit.Signal != 0:
		return "Test program received signal"
	case end.Exit.Code != 0:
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
