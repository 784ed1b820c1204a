package protocol

import (
	"bytes"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// readGoogleTestListing is for a program that wrote no listing file: one from before
// 1.8.1, or one that sets the output flag itself. It reads suites, "Name.", each
// followed by its tests, indented by two; either may have a comment. A line that may be
// a test is taken for one, since a case that does not exist is broken when it is run.
func (l *listing) readGoogleTestListing() {
	metadata := withoutCleanup(l.program)
	suite, noisy := "", false
	for l.lines.next() && l.limitProblem == "" {
		line, _, commented := strings.Cut(string(l.lines.lineEnd()), "  # ")
		test, indented := strings.CutPrefix(line, "  ")
		switch {
		case strings.HasSuffix(line, "."):
			suite = suiteAtEndOf(line, commented)
			noisy = noisy || suite != line
		case indented && suite != "" && test != "" && test[0] != ' ' && (commented || !strings.Contains(test, " ")):
			l.add(suite+test, metadata)
		case line != "" && !strings.HasPrefix(line, "Running main() from "):
			noisy = true
		}
	}
	if noisy {
		l.warnings.add("it wrote no listing file, so its tests were picked from among its other output, and some may be missing")
	}
}

// suiteAtEndOf drops what was printed before a suite's name with no newline. Only a
// typed suite, which has a comment, can have other characters than an identifier's,
// and only after a slash.
func suiteAtEndOf(line string, commented bool) string {
	end := len(line) - len(".")
	if slash := strings.IndexByte(line, '/'); commented && slash >= 0 {
		end = slash
	}
	return line[1+strings.LastIndexFunc(line[:end], func(r rune) bool { return r < 0x80 && r != '/' && !isIdentifierRune(r) }):]
}

// A googleTestStdout is what GoogleTest's default printer said of one test.
type googleTestStdout struct {
	name                             string
	started, passed, failed, skipped bool
	// suiteFailed is about the set-up or tear-down of the test's suite.
	suiteFailed bool

	failures   cappedList
	skipReason string

	// message gathers the lines that follow "FILE:LINE: Failure" or "Skipped".
	message       []byte
	messageIsSkip bool
	inMessage     bool
}

func readGoogleTestStdout(name string, stdout *lineReader) *googleTestStdout {
	p := &googleTestStdout{name: name}
	for stdout.next() {
		p.read(stdout.lineEnd())
	}
	p.endMessage()
	return p
}

func (p *googleTestStdout) isUnfinished() bool {
	return p.started && !p.passed && !p.failed && !p.skipped
}

// outcome is for a program that wrote no XML file.
func (p *googleTestStdout) outcome(exit model.Exit, exitedMidway bool) model.Outcome {
	failures := p.failures.list()
	switch {
	case exitedMidway, p.isUnfinished():
		outcome := prematureExit(exit)
		outcome.Details = failures
		return outcome
	// A test can pass or skip, and a set-up or tear-down still fail.
	case p.failed, p.suiteFailed, exit.Code == 1 && len(failures) > 0:
		return checkAgainstExit(failedWith(failures), exit)
	case p.passed:
		return checkAgainstExit(model.Outcome{Verdict: model.Passed}, exit)
	case p.skipped, p.messageIsSkip && exit.Code == 0: // A global environment skips with only a message.
		return checkAgainstExit(skipped(p.skipReason), exit)
	}
	return notRunByGoogleTest(p.name, exit)
}

func (p *googleTestStdout) read(line []byte) {
	// A marker is not at column 0 if the test's last line had no newline.
	has := func(marker string) bool { return bytes.Contains(line, []byte(marker)) }
	isOwn := func(marker string) bool {
		_, rest, found := bytes.Cut(line, []byte(marker+p.name))
		return found && (len(rest) == 0 || rest[0] == ' ' || rest[0] == ',')
	}
	switch {
	case has("[ RUN      ] "):
		p.started = p.started || isOwn("[ RUN      ] ")
	case has("[       OK ] "):
		p.passed = p.passed || isOwn("[       OK ] ")
	case has("[  FAILED  ] "):
		suite := p.name[:max(0, strings.LastIndexByte(p.name, '.'))]
		p.failed = p.failed || isOwn("[  FAILED  ] ")
		p.suiteFailed = p.suiteFailed || has("[  FAILED  ] "+suite+": SetUpTestSuite or TearDownTestSuite")
	case has("[  SKIPPED ] "):
		p.skipped = p.skipped || isOwn("[  SKIPPED ] ")
	case has("[----------]"), has("[==========]"):
	default:
		p.readText(line)
		return
	}
	p.endMessage()
}

func (p *googleTestStdout) readText(line []byte) {
	if place, ok := bytes.CutSuffix(line, []byte(": Failure")); ok {
		p.startMessage(false, excerpt(place)+":")
	} else if place, text, ok := bytes.Cut(line, []byte("): error: ")); ok { // As built by MSVC.
		p.startMessage(false, excerpt(place)+"): "+excerpt(text))
	} else if bytes.HasSuffix(line, []byte(": Skipped")) {
		p.startMessage(true, "")
	} else if text := bytes.TrimSpace(line); p.inMessage && len(text) > 0 && len(p.message) <= maxExcerpt {
		p.message = append(append(p.message, ' '), text...)
	}
}

func (p *googleTestStdout) startMessage(isSkip bool, text string) {
	p.endMessage()
	p.message, p.messageIsSkip, p.inMessage = append(p.message[:0], text...), isSkip, true
}

func (p *googleTestStdout) endMessage() {
	if !p.inMessage {
		return
	}
	p.inMessage = false
	if text := excerpt(bytes.TrimSpace(p.message)); !p.messageIsSkip {
		p.failures.add(text)
	} else if p.skipReason == "" {
		p.skipReason = withoutEcho(text)
	}
}

// withoutEcho undoes GoogleTest's printing a global environment's reason twice.
func withoutEcho(text string) string {
	if half := text[:len(text)/2]; text == half+" "+half {
		return half
	}
	return text
}

func (googleTestKind) running(c model.Case, stdout *lineReader) []string {
	if p := readGoogleTestStdout(c.Name, stdout); p.isUnfinished() {
		return []string{c.Name}
	}
	return nil
}
