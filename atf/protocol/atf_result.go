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

// A claim is the line of a result file: the outcome that the case asks for,
// which stands only if the process ended accordingly.
type claim struct {
	model.Outcome
	// number is the expected exit code or signal, if hasNumber is set.
	number    int
	hasNumber bool
}

func (c claim) allows(number int) bool { return !c.hasNumber || c.number == number }

// parseClaim reads a result file, or says what is wrong with it.
func parseClaim(content string, crlf bool) (c claim, problem string) {
	if len(content) > MaxResultSize {
		return c, fmt.Sprintf("Test result is larger than %d MiB", MaxResultSize>>20)
	}
	if crlf {
		content = strings.ReplaceAll(content, "\r\n", "\n")
	}
	line, more, terminated := strings.Cut(content, "\n")
	if !terminated {
		return c, "Empty test result or no new line"
	}
	if more != "" {
		lines := shorten(strings.TrimSuffix(content, "\n"), maxQuotedResult)
		return c, "Test result contains multiple lines: " + strings.ReplaceAll(lines, "\n", "<<NEWLINE>>")
	}
	rest := strings.TrimLeft(line, "abcdefghijklmnopqrstuvwxyz_")
	status := line[:len(line)-len(rest)]
	if strings.HasPrefix(status, "expected_") && c.Expectation.UnmarshalText([]byte(status)) == nil {
		c.Verdict = model.ExpectedFailure
	} else if c.Verdict.UnmarshalText([]byte(status)) != nil {
		return claim{}, fmt.Sprintf("Unknown test result '%s'", excerpt(status))
	}
	if problem := c.parseRest(status, rest); problem != "" {
		return claim{}, problem
	}
	return c, ""
}

// parseRest reads what follows the status.
func (c *claim) parseRest(status, rest string) (problem string) {
	switch {
	case c.Verdict == model.Passed && rest == "":
		return ""
	case c.Verdict == model.Passed:
		return "passed cannot have a reason"
	case c.Expectation == model.ExpectExit || c.Expectation == model.ExpectSignal:
		return c.parseNumbered(status, rest)
	}
	reason, ok := strings.CutPrefix(rest, ": ")
	if !ok || reason == "" {
		return status + " must be followed by ': <reason>'"
	}
	c.Reason = reason
	return ""
}

// parseNumbered reads "(N): REASON" or ": REASON", as loosely as kyua does.
func (c *claim) parseNumbered(status, rest string) (problem string) {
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
		c.number, c.hasNumber, reason = int(number), true, after
	}
	c.Reason = strings.TrimPrefix(reason, " ")
	return ""
}
