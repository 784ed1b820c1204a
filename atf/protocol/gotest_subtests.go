package protocol

import (
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// Subtests returns the subtests that a case's stdout reports, in the order that they
// began, and the number of those that there was no room for. Only Go tests have any.
func Subtests(c model.Case, verdict model.Verdict, stdout io.Reader) (subtests []model.Subtest, more int) {
	if c.Program.Interface != model.GoTest {
		return nil, 0
	}
	source := newGoSource(c.Program)
	run := readGoTestRun(c, newLineReader(stdout), func() *goSubtests {
		return &goSubtests{source: source, prefix: c.Name + "/", index: map[string]int{}}
	})
	subtests = run.subtests.kept
	if verdict.Good() { // then a failure was that of a copy of itself, which the test ran on purpose
		subtests = slices.DeleteFunc(subtests, func(s model.Subtest) bool { return !s.Verdict.Good() })
	}
	return subtests, run.subtests.more
}

// These bound what is kept of one case's subtests. For failures the bounds are doubled,
// so that passes do not crowd them out.
const (
	maxSubtests    = 10_000
	maxSubtestText = 1 << 20
)

// goSubtests gathers the subtests of one case. Its methods accept nil.
type goSubtests struct {
	source *goSource
	// prefix is the case's name and a slash.
	prefix string
	kept   []model.Subtest
	// index has the place in kept of each name. With -test.count a name comes again.
	index map[string]int
	// textSize counts the bytes of the kept names and reasons, and more the subtests not kept.
	textSize, more int
}

// unfinished is the reason that a subtest has until its end is read.
const unfinished = "Subtest did not finish"

func (s *goSubtests) add(event goEvent, messages *goMessages) {
	if s == nil || !strings.HasPrefix(event.test, s.prefix) {
		return
	}
	factor := 1
	if event.action == goFail {
		factor = 2
	}
	at, known := s.index[event.test]
	if !known && (len(s.kept) >= factor*maxSubtests || s.textSize >= factor*maxSubtestText) {
		if event.action != goRun {
			s.more++
		}
		return
	}
	if !known {
		at, s.index[event.test] = len(s.kept), len(s.kept)
		s.kept, s.textSize = append(s.kept, model.Subtest{Name: event.test}), s.textSize+len(event.test)
	}
	subtest := &s.kept[at]
	if subtest.Verdict == model.Failed {
		return
	}
	subtest.Duration, subtest.Reason = event.elapsed, ""
	var call goCall
	switch event.action {
	case goPass:
		subtest.Verdict = model.Passed
		return
	case goSkip:
		subtest.Verdict, call = model.Skipped, goSkipCall
	case goFail:
		subtest.Verdict, call = model.Failed, goFailureCall
	default:
		subtest.Verdict, subtest.Reason = model.Broken, unfinished
		return
	}
	if likely := messages.likely(call, s.source); len(likely) > 0 && s.textSize < factor*maxSubtestText {
		subtest.Reason = likely[0].String()
		s.textSize += len(subtest.Reason)
	}
}

// goRunPattern returns the value of -test.run that selects a test or subtest and no other.
// Go matches each part of a name by itself, even if the slash was in what t.Run was given.
func goRunPattern(name string) string {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	return strings.Join(parts, "/")
}

// subtestOutcome is for a case that is one subtest, and whose test as a whole did well.
func (r *goTestRun) subtestOutcome(whole model.Outcome, source *goSource) model.Outcome {
	switch {
	case r.chosenEnd == goPass:
		return model.Outcome{Verdict: model.Passed}
	case r.chosenEnd == goSkip:
		return skippedWith(r.chosenMessages, source)
	case whole.Verdict == model.Skipped:
		return broken("%s was skipped before any subtest of that name: %s", r.Name, whole.Reason)
	}
	return broken("%s ran no subtest of that name", r.Name)
}
