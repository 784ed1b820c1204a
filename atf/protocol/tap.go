package protocol

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/atfrun/atfrun/atf/model"
)

// tapKind is a plain program that reports in the Test Anything Protocol.
type tapKind struct{ plainKind }

func (tapKind) judge(c model.Case, e Evidence) model.Outcome {
	if e.Stdout != nil {
		e.Stdout = transform.NewReader(e.Stdout, unicode.BOMOverride(transform.Nop))
	}
	outcome := judgeExited(e, func(stdout *lineReader) model.Outcome { return judgeTAP(e.Exit, stdout) })
	if outcome.Verdict == model.Failed {
		return withCRLFDetail(c, outcome) // its exit code may be its count of failures
	}
	return withCRLFCause(c, e.Exit, outcome)
}

// A tapStream is what the lines read so far amount to. Only lines at column 0
// count: a subtest is summed up by the assertion that follows it.
type tapStream struct {
	plan        *tapPlan
	total, bad  uint64
	bailedOut   bool
	problem     string
	details     cappedList
	inSubtest   cappedList // the failures of the subtest that is not summed up yet
	yamlEndLine string
}

type tapPlan struct {
	first, last uint64
	// skip says that the plan has a SKIP directive.
	skip   bool
	reason string
}

func (p *tapPlan) String() string { return fmt.Sprintf("%d..%d", p.first, p.last) }
func (p *tapPlan) empty() bool    { return p.first == 1 && p.last == 0 }

func judgeTAP(exit model.Exit, stdout *lineReader) model.Outcome {
	var s tapStream
	for !s.bailedOut && s.problem == "" && stdout.next() {
		s.read(stdout.line())
	}
	outcome := s.outcome(exit)
	if !outcome.Verdict.Good() {
		outcome.Details = append(s.details.list(), outcome.Details...)
	}
	return outcome
}

func (s *tapStream) outcome(exit model.Exit) model.Outcome {
	switch {
	case s.bailedOut:
		return failed("Bailed out")
	case s.problem != "":
		return invalidTAP(s.problem)
	case s.plan == nil:
		return invalidTAP("Output did not contain any TAP plan and the program did not bail out")
	case s.plan.skip && s.bad == 0:
		return skipped(s.plan.reason)
	case s.total != s.plan.last+1-s.plan.first:
		outcome := invalidTAP("Reported plan differs from actual executed tests")
		outcome.Details = []string{fmt.Sprintf("the plan is %s, but %d ran and the program %s", s.plan, s.total, describeExit(exit))}
		return outcome
	case s.bad > 0:
		return failed("%d of %d tests failed", s.bad, s.total)
	case exit.Code != 0:
		return broken("Dubious test program: reported all tests as passed but returned exit code %s", formatExitCode(exit))
	case s.plan.empty():
		return skipped(s.plan.reason)
	}
	return model.Outcome{Verdict: model.Passed}
}

func invalidTAP(problem string) model.Outcome {
	return broken("TAP test program yielded invalid data: Load of 'stdout' failed: %s", problem)
}

func (s *tapStream) read(line []byte) {
	if len(line) == 0 {
		return
	}
	if line[0] == ' ' || line[0] == '\t' {
		s.readIndented(line)
		return
	}
	s.yamlEndLine = ""
	if isAssertion, bad := tapAssertion(line); isAssertion {
		s.count(line, bad)
	} else if bytes.HasPrefix(line, []byte("Bail out!")) {
		s.bailOut(line)
	} else if line[0] >= '0' && line[0] <= '9' {
		s.readPlan(line)
	}
}

// readIndented reads a line of a subtest or of a YAML block.
func (s *tapStream) readIndented(line []byte) {
	text := bytes.TrimLeft(line, " ")
	indent := len(line) - len(text)
	switch {
	case s.yamlEndLine != "":
		if string(line) == s.yamlEndLine {
			s.yamlEndLine = ""
		}
	case string(text) == "---":
		s.yamlEndLine = string(line[:indent]) + "..."
	case indent > 0 && indent%4 == 0:
		if _, bad := tapAssertion(text); bad {
			s.inSubtest.add(excerpt(line))
		}
	}
}

func (s *tapStream) count(line []byte, bad bool) {
	s.total++
	if bad {
		s.bad++
		s.details.add(excerpt(line))
		for _, inner := range s.inSubtest.kept {
			s.details.add(inner)
		}
		s.details.more += s.inSubtest.more
	}
	s.inSubtest = cappedList{}
}

func (s *tapStream) bailOut(line []byte) {
	s.bailedOut = true
	if len(bytes.TrimSpace(line)) > len("Bail out!") {
		s.details.add(excerpt(line))
	}
}

// tapAssertion reports whether a line is an assertion, and whether that failed
// with no directive to excuse it.
func tapAssertion(line []byte) (isAssertion, bad bool) {
	rest, negated := bytes.CutPrefix(line, []byte("not "))
	rest, ok := bytes.CutPrefix(rest, []byte("ok"))
	if !ok || len(rest) > 0 && !strings.ContainsRune(" \t-", rune(rest[0])) {
		return false, false
	}
	return true, negated && !hasDirective(rest)
}

// hasDirective looks for SKIP or TODO after a "#" that is not escaped and has a
// blank on one side, which rules out the fragment of a URL.
func hasDirective(text []byte) bool {
	text = bytes.TrimLeft(text, " \t0123456789")
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++ // What follows is escaped, be it another backslash.
			continue
		}
		if text[i] != '#' {
			continue
		}
		word := bytes.TrimLeft(text[i+1:], " \t")
		if i > 0 && text[i-1] != ' ' && text[i-1] != '\t' && len(word) == len(text[i+1:]) {
			continue
		}
		if hasPrefixFold(word, "skip") || hasPrefixFold(word, "todo") && (len(word) == 4 || isNotWordCharacter(rune(word[4]))) {
			return true
		}
	}
	return false
}

func hasPrefixFold(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(string(text[:len(prefix)]), prefix)
}

func (s *tapStream) readPlan(line []byte) {
	first, rest := cutDigits(line)
	rest, dotted := bytes.CutPrefix(rest, []byte(".."))
	last, rest := cutDigits(rest)
	if !dotted || last == "" {
		return
	}
	var plan tapPlan
	var firstErr, lastErr error
	plan.first, firstErr = strconv.ParseUint(first, 10, 63)
	plan.last, lastErr = strconv.ParseUint(last, 10, 63)
	plan.skip, plan.reason = planComment(rest)
	switch {
	case firstErr != nil || lastErr != nil:
		s.problem = "Found a plan with a number out of range: " + excerpt(line)
	case s.plan != nil:
		s.problem = fmt.Sprintf("Found duplicate plan %s (saw %s earlier)", &plan, s.plan)
	case plan.skip && !plan.empty():
		s.problem = "Skipped plan must be 1..0"
	case plan.last < plan.first && !plan.empty():
		s.problem = "Found reversed plan " + plan.String()
	}
	s.plan = &plan
}

func cutDigits(text []byte) (digits string, rest []byte) {
	rest = bytes.TrimLeft(text, "0123456789")
	return string(text[:len(text)-len(rest)]), rest
}

// planComment reads what follows a plan: "# SKIP why", "# Skipped: why" or "# why".
func planComment(text []byte) (skip bool, reason string) {
	text = bytes.TrimLeft(text, " \t#")
	if skip = hasPrefixFold(text, "skip"); skip {
		text = bytes.TrimLeftFunc(text, func(r rune) bool { return !isNotWordCharacter(r) })
		text = bytes.TrimLeft(text, ": \t")
	}
	return skip, excerpt(text)
}
