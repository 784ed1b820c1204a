package protocol

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// goTestKind is a binary that "go test -c" made. The other files named gotest_*.go
// list one, read its output, and find the message that says why a test failed.
type goTestKind struct{ plainKind }

const (
	framedFlag = "-test.v=test2json"
	// unframedFlag is for Go before 1.20, which refuses the other.
	unframedFlag = "-test.v"
)

// goPanicCode is the exit status of a Go program that panics, or is given a bad flag.
const goPanicCode = 2

func (goTestKind) bodyInvocation(c model.Case, _ string) Invocation {
	verbose := cmp.Or(c.Flag, framedFlag)
	if c.Name == model.MainCase {
		// It listed no test. Run it with no filter, so that a failure of an unlisted test still shows.
		return goTestInvocation(c.Program, verbose)
	}
	return goTestInvocation(c.Program, verbose, "-test.run="+goRunPattern(c.Name))
}

func goTestInvocation(p *model.Program, args ...string) Invocation {
	invocation := Invocation{Args: args, Env: variablesAsEnv(p), Unset: bazelVariables}
	if p.Package == nil {
		invocation.DataDir = filepath.Join(filepath.Dir(p.Path), "testdata")
	} else {
		// The time zone is the user's, as under "go test".
		invocation.Env, invocation.Unset = append(invocation.Env, p.Package.Env...), append([]string{"TZ"}, bazelVariables...)
	}
	return invocation
}

func (goTestKind) judge(c model.Case, e Evidence) (model.Outcome, []string) {
	if err := CheckArgs(c.Program); err != nil {
		return broken("%v", err), nil
	}
	return withCRLFCause(c, e.Exit, judgeExited(e, func(stdout *lineReader) model.Outcome {
		run, source := readGoTestRun(c, stdout, func() *goSubtests { return nil }), newGoSource(c.Program)
		outcome := run.outcome(e, source)
		if run.chosen != "" && outcome.Verdict.Good() {
			return run.subtestOutcome(outcome, source)
		}
		return outcome
	})), nil
}

// maxOpenTests is the number of unfinished subtests whose messages are kept.
const maxOpenTests = 256

// A goTestRun is what a Go test binary printed when it was asked to run one test.
type goTestRun struct {
	// Case is named after the top-level test, even if a subtest was asked for.
	model.Case
	// chosen is the name of the subtest that was asked for, or "". chosenEnd is how that
	// ended, or goOutput if it has not.
	chosen         string
	chosenEnd      goAction
	chosenMessages *goMessages
	subtests       *goSubtests

	events goEventReader
	// marked says that the framework printed something, so TestMain did call Run.
	marked bool
	// finished says that it printed its last line.
	finished bool
	// ranOthers says that a test other than this one began.
	ranOthers bool
	// last is the test's latest goRun, goPass, goFail or goSkip, or else goOutput. A test
	// runs twice if TestMain calls Run twice, or if its package and the external test
	// package both have that name.
	last       goAction
	everFailed bool
	// mayBeImitated says that a failure may not be the test's own: the lines are unframed, or
	// the test began again before it had ended, as when it runs a copy of itself.
	mayBeImitated bool

	messages map[string]*goMessages
	// failedSubtests holds the first maxListed, and moreFailed counts the rest.
	failedSubtests []failedSubtest
	moreFailed     int
	// printed is the start of the program's own output.
	printed strings.Builder
}

type failedSubtest struct {
	name     string
	messages *goMessages
}

// readGoTestRun believes unframed lines only if there is no framed one, as from an
// old Go or a TestMain that sets -test.v itself.
func readGoTestRun(c model.Case, stdout *lineReader, newSubtests func() *goSubtests) *goTestRun {
	var chosen string
	if test, _, isSubtest := strings.Cut(c.Name, "/"); isSubtest {
		chosen, c.Name = c.Name, test
	}
	framed := &goTestRun{Case: c, chosen: chosen, subtests: newSubtests(), messages: map[string]*goMessages{}}
	unframed := &goTestRun{Case: c, chosen: chosen, subtests: newSubtests(), messages: map[string]*goMessages{}}
	unframed.events.unframed, unframed.mayBeImitated = true, true
	for stdout.next() {
		if framed.read(stdout.lineEnd()); !framed.marked {
			unframed.read(stdout.lineEnd())
		}
	}
	if !framed.marked && (unframed.last != goOutput || unframed.finished) {
		return unframed
	}
	return framed
}

func (r *goTestRun) read(line []byte) {
	event := r.events.read(line)
	isOwn, isSubtest := event.test == r.Name, strings.HasPrefix(event.test, r.Name+"/")
	switch event.action {
	case goOutput, goLog, goLogMore:
		if r.printed.Len() <= maxExcerpt {
			r.printed.WriteString(excerpt(line) + "\n")
		}
		if r.messages[event.test] == nil && event.action == goLog && (isOwn || isSubtest && len(r.messages) < maxOpenTests) {
			r.messages[event.test] = &goMessages{}
		}
		r.messages[event.test].add(event)
		return
	case goFinish:
		r.finished = true
	case goRun, goPass, goFail, goSkip:
		switch {
		case isOwn:
			r.mayBeImitated = r.mayBeImitated || r.last == goRun && event.action == goRun
			r.last, r.everFailed = event.action, r.everFailed || event.action == goFail
		case !isSubtest:
			r.ranOthers = true
		case event.action == goRun:
			r.subtests.add(event, nil)
		default:
			r.endSubtest(event)
		}
	}
	r.marked = true
}

func (r *goTestRun) endSubtest(event goEvent) {
	messages := r.messages[event.test]
	delete(r.messages, event.test)
	r.subtests.add(event, messages)
	if event.test == r.chosen {
		r.chosenEnd, r.chosenMessages = event.action, messages
	}
	switch {
	case event.action != goFail:
	case len(r.failedSubtests) < maxListed:
		r.failedSubtests = append(r.failedSubtests, failedSubtest{excerpt(event.test), messages})
	default:
		r.moreFailed++
	}
}

func (r *goTestRun) outcome(e Evidence, source *goSource) model.Outcome {
	switch {
	case r.everFailed && e.Exit.Code == goPanicCode:
		return model.Outcome{Verdict: model.Failed, Reason: "Test case panicked; see its stderr", Details: r.subtestFailures(source)}
	case r.last == goFail, r.everFailed && (e.Exit.Code != 0 || !r.mayBeImitated):
		failures := r.subtestFailures(source)
		if len(failures) == 0 {
			for _, message := range r.messages[r.Name].likely(goFailureCall, source) {
				failures = append(failures, message.String())
			}
		}
		return checkAgainstExit(failedWith(failures), e.Exit)
	case r.last == goPass:
		return checkAgainstExit(model.Outcome{Verdict: model.Passed}, e.Exit)
	case r.last == goSkip:
		return checkAgainstExit(skippedWith(r.messages[r.Name], source), e.Exit)
	case r.last == goRun, e.Exit.Code != 0:
		return prematureExit(e.Exit)
	case r.Name == model.MainCase && r.ranOthers:
		return broken("Test program ran tests that it did not list")
	case r.Name == model.MainCase || !r.marked:
		return r.skippedByProgram(e.Stderr)
	case r.finished && !r.ranOthers && hasSkipFlag(r.Program):
		return skipped("Left out by -test.skip")
	}
	return didNotRun()
}

func skippedWith(messages *goMessages, source *goSource) model.Outcome {
	if likely := messages.likely(goSkipCall, source); len(likely) > 0 {
		return skipped(likely[0].text)
	}
	return skipped("")
}

// skippedByProgram is for a binary that has no tests, or whose TestMain chose not to run them.
func (r *goTestRun) skippedByProgram(stderr model.Output) model.Outcome {
	reason := oneLine(r.printed.String() + excerpt(stderr.Head))
	if reason == "" && !readGoBinary(r.Program.Path).isTest {
		return didNotRun()
	}
	return skipped(reason)
}

func (r *goTestRun) subtestFailures(source *goSource) []string {
	failures := cappedList{more: r.moreFailed}
	for _, subtest := range r.failedSubtests {
		if messages := subtest.messages.likely(goFailureCall, source); len(messages) > 0 {
			failures.add(subtest.name + ": " + messages[0].String())
		} else {
			failures.add(subtest.name + " failed")
		}
	}
	return failures.list()
}
