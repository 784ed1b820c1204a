package protocol

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/atfrun/atfrun/atf/internal/exittext"
	"github.com/atfrun/atfrun/atf/model"
)

// cTestKind is a plain program that a CMake build registers, judged as ctest judges it.
type cTestKind struct{ plainKind }

func (k cTestKind) bodyInvocation(c model.Case, resultFile string) Invocation {
	test, invocation := c.Program.CTest, k.plainKind.bodyInvocation(c, resultFile)
	invocation.OnePipe = len(test.Skip)+len(test.Pass)+len(test.Fail) > 0
	if test.Problem != "" {
		invocation.Err = errors.New(test.Problem)
	}
	for _, file := range test.RequiredFiles {
		if _, err := os.Stat(file); err != nil && invocation.Err == nil {
			invocation.Err = fmt.Errorf("its required file %s does not exist", file)
		}
	}
	return invocation
}

func (k cTestKind) judge(c model.Case, e Evidence) (model.Outcome, []string) {
	if e.TimedOut || e.Exit.Signal != 0 {
		return k.plainKind.judge(c, e)
	}
	if uint32(e.Exit.Code)>>28 == 0xC { // a crash on Windows
		return prematureExit(e.Exit), nil
	}
	test := c.Program.CTest
	if test.SkipCode != nil && e.Exit.Code == *test.SkipCode {
		return skipped(fmt.Sprintf("Exited with code %d, its SKIP_RETURN_CODE", e.Exit.Code)), nil
	}
	search := newOutputSearch(e.Stdout)
	outcome := judgeCTest(test, e.Exit, search)
	if search.err != nil {
		outcome = broken("Cannot read the test case's output: %v", search.err)
	}
	return outcome, search.warnings
}

// judgeDelegated reads the verdict from ctest's output. ctest prints the test's own output
// only if the test fails, so a passing test cannot imitate a status.
func judgeDelegated(exit model.Exit, search *outputSearch) model.Outcome {
	says := func(status string) bool {
		_, found := search.first([]string{`\*\*\*` + status})
		return found
	}
	switch {
	case exit.Code == 0 && says("Skipped"):
		return skipped("ctest ran it, and says that it skipped")
	case exit.Code == 0:
		return model.Outcome{Verdict: model.Passed}
	case says("Failed"):
		return failed("ctest ran it, and says that it failed; see its output")
	}
	return broken("ctest could not run it to its end; see its output")
}

func judgeCTest(test *model.CTest, exit model.Exit, search *outputSearch) model.Outcome {
	if test.Delegated {
		return judgeDelegated(exit, search)
	}
	if expression, found := search.first(test.Skip); found {
		return skipped(fmt.Sprintf("Output matches %q of SKIP_REGULAR_EXPRESSION", expression))
	}
	succeeded, why := exit.Code == 0, "Exited with code "+exittext.Code(exit)
	if expression, found := search.first(test.Fail); found {
		succeeded, why = false, fmt.Sprintf("Output matches %q of FAIL_REGULAR_EXPRESSION", expression)
	} else if expression, found := search.first(test.Pass); found {
		succeeded, why = true, fmt.Sprintf("Output matches %q of PASS_REGULAR_EXPRESSION", expression)
	} else if len(test.Pass) > 0 {
		succeeded, why = false, fmt.Sprintf("Output matches no PASS_REGULAR_EXPRESSION: %q", test.Pass)
	}
	switch {
	case succeeded != test.WillFail:
		return model.Outcome{Verdict: model.Passed}
	case test.WillFail:
		return failed("%s, but WILL_FAIL is set", why)
	}
	return failed("%s", why)
}

// An outputSearch matches expressions against a stream, which it reads once for each.
type outputSearch struct {
	stream   io.ReadSeeker
	warnings []string
	err      error
}

func newOutputSearch(stdout io.Reader) *outputSearch {
	if seeker, ok := stdout.(io.ReadSeeker); ok {
		return &outputSearch{stream: seeker}
	}
	if stdout == nil {
		return &outputSearch{stream: bytes.NewReader(nil)}
	}
	data, err := io.ReadAll(stdout)
	return &outputSearch{stream: bytes.NewReader(data), err: err}
}

// first returns the first expression that matches. As in ctest, a malformed one matches nothing.
func (s *outputSearch) first(expressions []string) (expression string, found bool) {
	for _, expression := range expressions {
		compiled, err := compileCMakeRegexp(expression)
		if err != nil {
			s.warnings = append(s.warnings, fmt.Sprintf("the regular expression %q matches nothing: %v", expression, err))
			continue
		}
		if s.err == nil {
			_, s.err = s.stream.Seek(0, io.SeekStart)
		}
		if s.err != nil {
			break
		}
		text := newCTestText(s.stream)
		found = compiled.MatchReader(text)
		if s.err = text.err; found {
			return expression, true
		}
	}
	return "", false
}
