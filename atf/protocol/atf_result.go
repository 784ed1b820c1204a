package protocol

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// MaxResultSize is the size of the largest result file that is read.
const MaxResultSize = 1 << 20

// maxQuotedResult is how much of a result of many lines is quoted. That is mostly
// a failure's message with newlines in it, which is worth keeping whole.
const maxQuotedResult = 64 << 10

// A reportedResult is the parsed line of a result file. It becomes the verdict only
// if the process ended in a way that agrees with it.
type reportedResult struct {
	model.Outcome
	// number is the expected exit code or signal, if hasNumber is set.
	number    int
	hasNumber bool
}

func (r reportedResult) allows(number int) bool { return !r.hasNumber || r.number == number }

// parseResultFile reads a result file, or says what is wrong with it.
func parseResultFile(dialect model.Dialect, content string, crlf bool) (r reportedResult, problem string) {
	if len(content) > MaxResultSize {
		return r, fmt.Sprintf("Test result is larger than %d MiB", MaxResultSize>>20)
	}
	if crlf {
		content = strings.ReplaceAll(content, "\r\n", "\n")
	}
	if dialect == model.ATFRun {
		return parseAsATFRun(content)
	}
	line, more, terminated := strings.Cut(content, "\n")
	if !terminated {
		return r, "Empty test result or no new line"
	}
	if more != "" {
		lines := shorten(strings.TrimSuffix(content, "\n"), maxQuotedResult)
		return r, "Test result contains multiple lines: " + strings.ReplaceAll(lines, "\n", "<<NEWLINE>>")
	}
	rest := strings.TrimLeft(line, "abcdefghijklmnopqrstuvwxyz_")
	status := line[:len(line)-len(rest)]
	if !r.setState(status) {
		return reportedResult{}, fmt.Sprintf("Unknown test result '%s'", excerpt(status))
	}
	if problem := r.parseRest(status, rest); problem != "" {
		return reportedResult{}, problem
	}
	return r, ""
}

// setState reports false for a word that is no state.
func (r *reportedResult) setState(state string) bool {
	if strings.HasPrefix(state, "expected_") && r.Expectation.UnmarshalText([]byte(state)) == nil {
		r.Verdict = model.ExpectedFailure
		return true
	}
	return r.Verdict.UnmarshalText([]byte(state)) == nil
}

// parseRest reads what follows the status.
func (r *reportedResult) parseRest(status, rest string) (problem string) {
	switch {
	case r.Verdict == model.Passed && rest == "":
		return ""
	case r.Verdict == model.Passed:
		return "passed cannot have a reason"
	case r.Expectation == model.ExpectExit || r.Expectation == model.ExpectSignal:
		return r.parseNumbered(status, rest)
	}
	reason, ok := strings.CutPrefix(rest, ": ")
	if !ok || reason == "" {
		return status + " must be followed by ': <reason>'"
	}
	r.Reason = reason
	return ""
}

// parseNumbered reads "(N): REASON" or ": REASON", as loosely as kyua does.
func (r *reportedResult) parseNumbered(status, rest string) (problem string) {
	start := strings.IndexAny(rest, ":(")
	if start < 0 {
		return fmt.Sprintf("Invalid format for '%s' test case result; must be followed by '[(num)]: <reason>' but found '%s'", status, excerpt(rest))
	}
	reason := rest[start+1:]
	if rest[start] == '(' {
		digits, after, closed := strings.Cut(reason, "):")
		number, err := strconv.ParseInt(digits, 10, 32)
		if err != nil || !closed {
			return fmt.Sprintf("Invalid integer argument '%s' to '%s' test case result", excerpt(digits), status)
		}
		r.number, r.hasNumber, reason = int(number), true, after
	}
	r.Reason = strings.TrimPrefix(reason, " ")
	return ""
}
