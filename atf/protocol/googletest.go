package protocol

import (
	"bytes"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// googleTestKind is a program that is built on GoogleTest.
type googleTestKind struct{ plainKind }

func (googleTestKind) listInvocation(p *model.Program) (Invocation, bool) {
	return googleTestInvocation(p, "--gtest_list_tests"), true
}

func (googleTestKind) bodyInvocation(c model.Case, _ string) Invocation {
	return googleTestInvocation(c.Program, "--gtest_filter="+googleTestFilter(c.Name))
}

func (googleTestKind) judge(c model.Case, e Evidence) model.Outcome {
	return withCRLFCause(c, e.Exit, judgeExited(e, func(stdout *lineReader) model.Outcome {
		return judgeGoogleTest(c.Name, e.Exit, stdout)
	}))
}

func googleTestInvocation(p *model.Program, flag string) Invocation {
	// Brief output would hide the marker of a pass. It is turned off through the
	// environment because versions before 1.11 refuse the flag.
	return Invocation{Args: []string{"--gtest_color=no", flag}, Env: append(variablesAsEnv(p), "GTEST_BRIEF=0")}
}

// googleTestFilter returns the narrowest pattern for a name. Filters have no
// escapes, and the names of typed tests may hold the characters that they use.
func googleTestFilter(name string) string {
	return strings.Map(func(r rune) rune {
		if r == ':' || r == '-' || r == '*' {
			return '?'
		}
		return r
	}, name)
}

// readListing reads suites, "Name." at column 0, each followed by its tests,
// indented by two. Either may have a comment, and main may print what it likes.
func (googleTestKind) readListing(l *listing) (problem string) {
	metadata := withoutCleanup(l.program)
	suite := ""
	for l.next() {
		line, _, commented := strings.Cut(string(l.lines.line()), "  # ")
		test, indented := strings.CutPrefix(line, "  ")
		switch {
		case indented && suite != "" && test != "" && test[0] != ' ':
			l.add(suite+test, metadata)
		case !indented && strings.HasSuffix(line, ".") && (commented || !strings.Contains(line, " ")):
			suite = line
		default:
			suite = ""
		}
	}
	return ""
}

// A googleTestRun is what a program printed while it ran one test.
type googleTestRun struct {
	started, passed, failed, skipped bool

	failures   cappedList
	skipReason string

	// message gathers the lines that follow "FILE:LINE: Failure" or "Skipped".
	message       []byte
	messageIsSkip bool
	inMessage     bool
}

func judgeGoogleTest(name string, exit model.Exit, stdout *lineReader) model.Outcome {
	var run googleTestRun
	for stdout.next() {
		run.read(stdout.line())
	}
	run.endMessage()
	failures := run.failures.list()
	switch {
	// A test can pass or skip and its suite's set-up or tear-down still fail. A
	// test of a test framework prints failures and passes, hence the exit code.
	case run.failed && (exit.Code != 0 || !run.passed && !run.skipped):
		outcome := failed("Test case failed; see its output")
		if len(failures) > 0 {
			outcome.Reason, outcome.Details = failures[0], failures[1:]
		}
		return checkAgainstExit(outcome, exit)
	case run.passed:
		return checkAgainstExit(model.Outcome{Verdict: model.Passed}, exit)
	case run.skipped:
		return checkAgainstExit(skipped(run.skipReason), exit)
	case run.started || exit.Code != 0:
		outcome := prematureExit(exit)
		outcome.Details = failures
		return outcome
	case isDisabledGoogleTest(name):
		return skipped("Disabled")
	case run.messageIsSkip: // By the global environment, before any test.
		return skipped(run.skipReason)
	}
	return didNotRun()
}

func didNotRun() model.Outcome {
	return broken("Test program exited with code 0 but did not run the test case")
}

func isDisabledGoogleTest(name string) bool {
	return strings.HasPrefix(name, "DISABLED_") || strings.Contains(name, ".DISABLED_") || strings.Contains(name, "/DISABLED_")
}

func (r *googleTestRun) read(line []byte) {
	// A marker is not at column 0 if the test's last line had no newline.
	has := func(marker string) bool { return bytes.Contains(line, []byte(marker)) }
	switch {
	case has("[ RUN      ] "):
		r.started = true
	case has("[       OK ] "):
		r.passed = true
	case has("[  FAILED  ] "):
		r.failed = true
	case has("[  SKIPPED ] "):
		r.skipped = true
	case has("[----------]"), has("[==========]"):
	default:
		r.readText(line)
		return
	}
	r.endMessage()
}

func (r *googleTestRun) readText(line []byte) {
	if place, ok := bytes.CutSuffix(line, []byte(": Failure")); ok {
		r.startMessage(false, excerpt(place)+":")
	} else if place, text, ok := bytes.Cut(line, []byte("): error: ")); ok { // As built by MSVC.
		r.startMessage(false, excerpt(place)+"): "+excerpt(text))
	} else if bytes.HasSuffix(line, []byte(": Skipped")) {
		r.startMessage(true, "")
	} else if text := bytes.TrimSpace(line); r.inMessage && len(text) > 0 && len(r.message) <= maxExcerpt {
		r.message = append(append(r.message, ' '), text...)
	}
}

func (r *googleTestRun) startMessage(isSkip bool, text string) {
	r.endMessage()
	r.message, r.messageIsSkip, r.inMessage = append(r.message[:0], text...), isSkip, true
}

func (r *googleTestRun) endMessage() {
	if !r.inMessage {
		return
	}
	r.inMessage = false
	if text := excerpt(bytes.TrimSpace(r.message)); !r.messageIsSkip {
		r.failures.add(text)
	} else if r.skipReason == "" {
		r.skipReason = text
	}
}
