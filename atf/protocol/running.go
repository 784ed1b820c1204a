package protocol

import (
	"io"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// RunningTests returns the innermost tests and subtests that an unfinished case has
// begun and not ended, if its kind of program says that on stdout.
func RunningTests(c model.Case, stdout io.Reader) []string {
	return kindOf(c.Program).running(c, newLineReader(stdout))
}

func (atfKind) running(model.Case, *lineReader) []string   { return nil }
func (plainKind) running(model.Case, *lineReader) []string { return nil }

func (googleTestKind) running(c model.Case, stdout *lineReader) []string {
	if p := readGoogleTestPrinter(c.Name, stdout); p.started && !p.passed && !p.failed && !p.skipped {
		return []string{c.Name}
	}
	return nil
}

// running reads framed lines alone. Without frames, Go tells of a subtest's end only
// at its parent's.
func (goTestKind) running(_ model.Case, stdout *lineReader) []string {
	var events goEventReader
	var open []string
	for stdout.next() {
		switch event := events.read(stdout.lineEnd()); event.action {
		case goRun, goContinue:
			if len(open) < maxOpenTests {
				open = append(open, event.test)
			}
		case goPause, goPass, goFail, goSkip:
			open = slices.DeleteFunc(open, func(test string) bool { return test == event.test })
		default:
		}
	}
	return slices.DeleteFunc(slices.Clone(open), func(test string) bool {
		return slices.ContainsFunc(open, func(other string) bool { return strings.HasPrefix(other, test+"/") })
	})
}
