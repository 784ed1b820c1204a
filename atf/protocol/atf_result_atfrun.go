package protocol

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// parseAsATFRun reads a result file by atf-run's rules, or says in its words what
// is wrong. Unlike kyua, it joins the lines of a reason.
func parseAsATFRun(content string) (r reportedResult, problem string) {
	lines, isWhole := strings.CutSuffix(content, "\n")
	if !strings.Contains(content, "\n") {
		return r, "Results file is empty"
	} else if !isWhole { // atf-run drops that line, though it may tell of a failure
		return r, "Its last line is unfinished"
	}
	line := strings.ReplaceAll(lines, "\n", "<<NEWLINE UNEXPECTED>>")
	state, number, reason := line, "", ""
	if at := strings.IndexAny(line, ":("); at >= 0 {
		state, reason = line[:at], line[at+1:]
		if line[at] == '(' {
			var closed bool
			if number, reason, closed = strings.Cut(reason, "):"); !closed {
				return r, fmt.Sprintf("Invalid test case result '%s': unclosed optional argument", excerpt(line))
			}
		}
	}
	if !r.setState(state) || r.Verdict == model.Broken {
		return reportedResult{}, "Unknown test case result type in: " + excerpt(line)
	}
	r.Reason = strings.Trim(reason, " \t")
	if problem := r.setNumber(state, number); problem != "" {
		return reportedResult{}, problem
	}
	return r, ""
}

// setNumber also checks that the state has the reason and the number that it may have.
func (r *reportedResult) setNumber(state, number string) (problem string) {
	switch takesNumber := r.Expectation == model.ExpectExit || r.Expectation == model.ExpectSignal; {
	case r.Verdict == model.Passed && (r.Reason != "" || number != ""):
		return "The test case result 'passed' cannot be accompanied by a reason nor an expected value"
	case r.Verdict == model.Passed:
	case !takesNumber && (r.Reason == "" || number != ""):
		return fmt.Sprintf("The test case result '%s' must be accompanied by a reason but not by an expected value", state)
	case r.Reason == "":
		return fmt.Sprintf("The test case result '%s' must be accompanied by a reason", state)
	case number != "":
		value, err := strconv.ParseInt(strings.TrimLeft(number, " \t"), 10, 32)
		if err != nil {
			return fmt.Sprintf("The value '%s' passed to the '%s' state must be an integer", excerpt(number), state)
		}
		r.number, r.hasNumber = int(value), value != -1 // atf-run's own spelling of "any"
	}
	return ""
}
