package check

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
)

// An exitStatus is an exit code or, if signaled, a signal's number.
type exitStatus struct {
	signaled bool
	number   int
}

// A statusCheck is the value of -s. The zero value is exit:0.
type statusCheck struct {
	want      exitStatus
	anyNumber bool
	negated   bool
	ignored   bool
}

func parseStatusCheck(spec string) (*statusCheck, error) {
	action, value, _ := strings.Cut(spec, ":")
	action, negated := strings.CutPrefix(action, "not-")
	if negated && (action == "eq" || action == "ne" || action == "ignore") {
		return nil, usageError("Cannot negate " + action + " checker")
	}
	c := &statusCheck{negated: negated || action == "ne"}
	var err error
	switch action {
	case "ignore":
		c.ignored = true
	case "eq", "ne":
		c.want.number, err = parseExitCode(value)
	case "exit":
		if c.anyNumber = value == ""; !c.anyNumber {
			c.want.number, err = parseExitCode(value)
		}
	case "signal":
		c.want.signaled = true
		if c.anyNumber = value == ""; !c.anyNumber {
			c.want.number, err = parseSignal(value)
		}
	default:
		err = usageError("Invalid status checker")
	}
	return c, err
}

// parseNumber allows leading blanks, which the BSDs' wc prints.
func parseNumber(text string) (int, error) {
	return strconv.Atoi(strings.TrimLeft(text, " \t\n"))
}

func parseExitCode(text string) (int, error) {
	code, err := parseNumber(text)
	if err != nil || code < 0 || code > 255 {
		return 0, usageError("Invalid exit code for -s option; must be an integer in range 0-255")
	}
	return code, nil
}

func parseSignal(text string) (int, error) {
	names := map[string]syscall.Signal{
		"hup": syscall.SIGHUP, "int": syscall.SIGINT, "quit": syscall.SIGQUIT, "trap": syscall.SIGTRAP,
		"abrt": syscall.SIGABRT, "kill": syscall.SIGKILL, "segv": syscall.SIGSEGV, "pipe": syscall.SIGPIPE,
		"alrm": syscall.SIGALRM, "term": syscall.SIGTERM, "usr1": sigusr1, "usr2": sigusr2,
	}
	if signal, ok := names[strings.TrimPrefix(text, "sig")]; ok {
		return int(signal), nil
	}
	number, err := parseNumber(text)
	if err != nil {
		return 0, usageError("Invalid signal name or number in -s option")
	}
	return number, nil
}

// problem says why got fails the check, or returns "" if it passes.
func (c *statusCheck) problem(got exitStatus) string {
	switch {
	case c.ignored:
		return ""
	case got.signaled && !c.want.signaled:
		return "program did not exit cleanly"
	case !got.signaled && c.want.signaled:
		return "program did not receive a signal"
	case c.anyNumber || (got == c.want) != c.negated:
		return ""
	}
	what, expected := "exit status", strconv.Itoa(c.want.number)
	if got.signaled {
		what = "signal received"
	}
	if c.negated {
		expected = "anything else"
	}
	return fmt.Sprintf("incorrect %s: %d, expected: %s", what, got.number, expected)
}
