package protocol

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/atfrun/atfrun/atf/model"
)

// goTestKind is a binary that "go test -c" made.
type goTestKind struct{ plainKind }

func (goTestKind) listInvocation(p *model.Program) (Invocation, bool) {
	return Invocation{Args: []string{"-test.list=."}, Env: variablesAsEnv(p)}, true
}

func (goTestKind) bodyInvocation(c model.Case, _ string) Invocation {
	// A listed name is a Go identifier, so it needs no quoting.
	return Invocation{Args: []string{"-test.v", "-test.run=^" + c.Name + "$"}, Env: variablesAsEnv(c.Program)}
}

func (goTestKind) judge(c model.Case, e Evidence) model.Outcome {
	return withCRLFCause(c, e.Exit, judgeExited(e, func(stdout *lineReader) model.Outcome {
		return judgeGoTest(c.Name, e.Exit, stdout)
	}))
}

// readListing picks the names that -test.run takes from among the benchmarks
// and whatever TestMain prints.
func (goTestKind) readListing(l *listing) (problem string) {
	metadata := withoutCleanup(l.program)
	for l.next() {
		if name := string(l.lines.line()); isGoTestName(name) {
			l.add(name, metadata)
		}
	}
	return ""
}

func isGoTestName(name string) bool {
	if strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		return false
	}
	for _, kind := range []string{"Test", "Fuzz", "Example"} {
		if rest, ok := strings.CutPrefix(name, kind); ok {
			return strings.IndexFunc(rest, unicode.IsLower) != 0
		}
	}
	return false
}

// maxLastMessages is the number of subtests whose last message is kept.
const maxLastMessages = 4096

// goPanicCode is the exit status of a Go program that panics.
const goPanicCode = 2

// A goTestRun is what a Go test binary printed, verbosely, for one test.
type goTestRun struct {
	name    string
	started bool
	// status is PASS, FAIL or SKIP, once the test has ended.
	status string
	// current is the test or subtest whose messages are being printed.
	current string
	// lastMessage is by test: the output does not tell an error from a log
	// line, but a fatal error and the reason for a skip come last.
	lastMessage    map[string]string
	failedSubtests cappedList
}

func judgeGoTest(name string, exit model.Exit, stdout *lineReader) model.Outcome {
	run := goTestRun{name: name, current: name, lastMessage: map[string]string{}}
	for stdout.next() {
		run.read(stdout.line())
	}
	message := run.lastMessage[name]
	switch {
	case run.status == "PASS":
		return checkAgainstExit(model.Outcome{Verdict: model.Passed}, exit)
	case run.status == "SKIP":
		_, reason, _ := strings.Cut(message, ": ")
		return checkAgainstExit(skipped(reason), exit)
	case run.status == "FAIL" && exit.Code == goPanicCode:
		return model.Outcome{Verdict: model.Failed, Reason: "Test case panicked; see its stderr", Details: run.failedSubtests.list()}
	case run.status == "FAIL":
		outcome := failed("Test case failed; see its output")
		if subtests := run.failedSubtests.list(); len(subtests) > 0 {
			outcome.Reason, outcome.Details = subtests[0], subtests[1:]
		} else if message != "" {
			outcome.Reason = message
		}
		return checkAgainstExit(outcome, exit)
	case run.started || exit.Code != 0:
		return prematureExit(exit)
	}
	return didNotRun()
}

func (r *goTestRun) read(line []byte) {
	// A marker is not at column 0 if the test's last line had no newline.
	if message, ok := bytes.CutPrefix(line, []byte("    ")); ok && isGoMessage(message) {
		if _, known := r.lastMessage[r.current]; known || r.current == r.name || len(r.lastMessage) < maxLastMessages {
			r.lastMessage[r.current] = excerpt(message)
		}
	} else if _, rest, ok := bytes.Cut(line, []byte("=== ")); ok {
		verb, test, _ := bytes.Cut(rest, []byte(" "))
		if verb := string(verb); verb == "RUN" || verb == "CONT" || verb == "NAME" {
			r.started, r.current = true, excerpt(bytes.TrimSpace(test))
		}
	}
	if at := bytes.LastIndex(line, []byte("--- ")); at >= 0 {
		r.readEnd(line[at+len("--- "):])
	}
}

// readEnd reads "STATUS: NAME (0.00s)".
func (r *goTestRun) readEnd(text []byte) {
	status, rest, _ := bytes.Cut(text, []byte(": "))
	test, _, timed := bytes.Cut(rest, []byte(" ("))
	switch status := string(status); {
	case !timed || status != "PASS" && status != "FAIL" && status != "SKIP":
	case string(test) == r.name:
		r.status = status
	case status == "FAIL" && bytes.HasPrefix(test, []byte(r.name+"/")):
		name := excerpt(test)
		if message := r.lastMessage[name]; message != "" {
			r.failedSubtests.add(name + ": " + message)
		} else {
			r.failedSubtests.add(name + " failed")
		}
	}
}

// isGoMessage recognises "FILE.go:LINE: TEXT", as testing.T.Log writes it.
func isGoMessage(text []byte) bool {
	file, rest, _ := bytes.Cut(text, []byte(".go:"))
	line, rest := cutDigits(rest)
	return line != "" && bytes.HasPrefix(rest, []byte(":")) && !bytes.HasPrefix(file, []byte(" "))
}
