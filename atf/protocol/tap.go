package protocol

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/atfrun/atfrun/atf/internal/exittext"
	"github.com/atfrun/atfrun/atf/model"
)

// tapKind is a plain program that reports in the Test Anything Protocol.
type tapKind struct{ plainKind }

func (tapKind) judge(c model.Case, e Evidence) (model.Outcome, []string) {
	if e.Stdout != nil {
		e.Stdout = transform.NewReader(e.Stdout, unicode.BOMOverride(transform.Nop))
	}
	var s tapStream
	outcome := judgeExited(e, func(stdout *lineReader) model.Outcome { return s.judge(e.Exit, stdout) })
	if outcome.Verdict == model.Failed {
		return withCRLFDetail(c, outcome), nil // its exit code may be its count of failures
	}
	if violation := s.violation(e.Exit); violation != "" && outcome.Verdict.Good() {
		return outcome, []string{"this would be broken if it declared TAP version 13 or 14: " + violation}
	}
	return withCRLFCause(c, e.Exit, outcome), nil
}

// A tapStream is the state of a TAP stream after the lines read so far. Except for a bail-out, only
// lines at column 0 count: a subtest is summed up by the assertion that follows it.
type tapStream struct {
	// version is 0 unless the stream declared 13 or later.
	version    uint64
	plan       *tapPlan
	total, bad uint64
	numbers    tapNumbers
	// beforePlan is how many assertions came before the plan.
	beforePlan uint64
	bailedOut  bool
	problem    string
	details    cappedList
	inSubtest  cappedList // the failures of the subtest that is not summed up yet

	// afterAssertion says that a YAML block may begin here.
	afterAssertion bool
	// yamlIndent is that of the YAML block that is being read, or 0.
	yamlIndent int
	// bailOutInYAML is a line that is a bail-out unless the block around it is closed.
	bailOutInYAML string
}

type tapPlan struct {
	first, last uint64
	// skip says that the plan has a SKIP directive.
	skip   bool
	reason string
}

func (p *tapPlan) String() string { return fmt.Sprintf("%d..%d", p.first, p.last) }
func (p *tapPlan) empty() bool    { return p.first == 1 && p.last == 0 }

func (s *tapStream) judge(exit model.Exit, stdout *lineReader) model.Outcome {
	// kyua stops at invalid data, but by the specifications a later bail-out still counts.
	for !s.bailedOut && (s.problem == "" || s.version != 0) && stdout.next() {
		s.readSplitAtCR(stdout.line())
	}
	s.leaveYAML()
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
	case s.plan.skip && s.bad == 0 && s.version == 0:
		return skipped(s.plan.reason)
	case s.total != s.plan.last+1-s.plan.first:
		outcome := invalidTAP("Reported plan differs from actual executed tests")
		outcome.Details = []string{fmt.Sprintf("the plan is %s, but %d ran and the program %s", s.plan, s.total, exittext.Describe(exit))}
		return outcome
	case s.bad > 0:
		return failed("%d of %d tests failed", s.bad, s.total)
	case s.version != 0 && s.violation(model.Exit{}) != "":
		return invalidTAP(s.violation(model.Exit{}))
	case exit.Code != 0:
		return broken("Dubious test program: reported all tests as passed but returned exit code %s", exittext.Code(exit))
	case s.plan.empty():
		return skipped(s.plan.reason)
	}
	return model.Outcome{Verdict: model.Passed}
}

func invalidTAP(problem string) model.Outcome {
	return broken("TAP test program yielded invalid data: Load of 'stdout' failed: %s", problem)
}

// violation returns the first rule of versions 13 and 14 that the stream breaks and
// kyua does not check, or "".
func (s *tapStream) violation(exit model.Exit) string {
	switch {
	case s.plan == nil:
		return ""
	case s.plan.first != 1:
		return fmt.Sprintf("Plan %s does not start at 1", s.plan)
	case s.plan.empty() && s.total > 0:
		return "Found tests although the plan is 1..0"
	case s.plan.empty() && exit.Code != 0:
		return "The plan is 1..0, but the program " + exittext.Describe(exit)
	case s.beforePlan > 0 && s.beforePlan < s.total:
		return fmt.Sprintf("Plan %s is neither before all tests nor after them", s.plan)
	}
	return s.numbers.violation(s.plan)
}

// readSplitAtCR reads a line in which a CR may end another, as it does in version 14.
// In other versions nothing but a bail-out is looked for after one.
func (s *tapStream) readSplitAtCR(line []byte) {
	for first, more := true, true; more && !s.bailedOut; first = false {
		part, rest, found := bytes.Cut(line, []byte("\r"))
		if first {
			s.readVersion(part)
		}
		switch {
		case s.version >= 14, !first && isBailOut(part):
			s.read(part)
		case first:
			s.read(line)
		}
		line, more = rest, found
	}
}

// readVersion allows other output before the version, as long as none of it was TAP.
func (s *tapStream) readVersion(line []byte) {
	if number, ok := bytes.CutPrefix(line, []byte("TAP version ")); ok && s.version == 0 && s.plan == nil && s.total == 0 {
		if version, err := strconv.ParseUint(string(bytes.TrimSpace(number)), 10, 63); err == nil && version >= 13 {
			s.version = version
		}
	}
}

func (s *tapStream) read(line []byte) {
	text := bytes.TrimLeft(line, " ")
	indent := len(line) - len(text)
	if len(bytes.TrimSpace(text)) == 0 || s.readYAML(indent, text) || text[0] == '#' {
		return
	}
	isAssertion, bad := s.parseAssertion(text)
	s.afterAssertion = isAssertion
	switch {
	case indent%4 != 0: // Neither the stream's own nor a subtest's.
	case isBailOut(text):
		s.bailOut(excerpt(text))
	case indent > 0:
		if bad {
			s.inSubtest.add(excerpt(line))
		}
	case isAssertion:
		s.count(line, bad)
	case line[0] >= '0' && line[0] <= '9':
		s.readPlan(line)
	}
}

// readYAML reports whether a line belongs to a YAML block.
func (s *tapStream) readYAML(indent int, text []byte) bool {
	text = bytes.TrimRight(text, " \t")
	if indent < s.yamlIndent {
		s.leaveYAML()
	}
	switch {
	case s.yamlIndent == 0:
		if indent == 0 || !s.afterAssertion || string(text) != "---" {
			return false
		}
		s.yamlIndent, s.afterAssertion = indent, false
	case indent == s.yamlIndent && string(text) == "...":
		s.yamlIndent, s.bailOutInYAML = 0, ""
	case indent%4 == 0 && isBailOut(text):
		s.bailOutInYAML = excerpt(text)
	}
	return true
}

// leaveYAML ends a block that was not closed, if there is one.
func (s *tapStream) leaveYAML() {
	if s.bailOutInYAML != "" {
		s.bailOut(s.bailOutInYAML)
	}
	s.yamlIndent, s.bailOutInYAML = 0, ""
}

func (s *tapStream) count(line []byte, bad bool) {
	s.total++
	s.numbers.add(line)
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

const bailOutWords = "Bail out!"

func isBailOut(text []byte) bool { return hasPrefixFold(text, bailOutWords) }

func (s *tapStream) bailOut(text string) {
	s.bailedOut = true
	if len(strings.TrimSpace(text)) > len(bailOutWords) {
		s.details.add(text)
	}
}

// parseAssertion reports whether a line is an assertion, and whether that failed
// with no directive to excuse it.
func (s *tapStream) parseAssertion(line []byte) (isAssertion, bad bool) {
	rest, negated := bytes.CutPrefix(line, []byte("not "))
	rest, ok := bytes.CutPrefix(rest, []byte("ok"))
	if !ok || len(rest) > 0 && !strings.ContainsRune(" \t-", rune(rest[0])) {
		return false, false
	}
	return true, negated && !s.hasDirective(rest)
}

// hasDirective looks for SKIP or TODO after a "#" that is not escaped and has a
// blank on one side, which rules out the fragment of a URL. The first "#" with
// blanks on both sides ends the description, so no later one starts a directive.
func (s *tapStream) hasDirective(text []byte) bool {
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
		blankBefore, blankAfter := i == 0 || text[i-1] == ' ' || text[i-1] == '\t', len(word) < len(text[i+1:])
		if (blankBefore || blankAfter) && s.isDirective(word) {
			return true
		}
		if blankBefore && blankAfter {
			return false
		}
	}
	return false
}

// isDirective accepts any word that starts with SKIP. For TODO only version 14 asks that.
func (s *tapStream) isDirective(word []byte) bool {
	if hasPrefixFold(word, "todo") {
		return s.version >= 14 || len(word) == len("todo") || isNotWordCharacter(rune(word[len("todo")]))
	}
	return hasPrefixFold(word, "skip")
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
	case s.problem != "":
	case firstErr != nil || lastErr != nil:
		s.problem = "Found a plan with a number out of range: " + excerpt(line)
	case s.plan != nil:
		s.problem = fmt.Sprintf("Found duplicate plan %s (saw %s earlier)", &plan, s.plan)
	case plan.skip && !plan.empty() && s.version < 14: // In 14 any plan may have any comment.
		s.problem = "Skipped plan must be 1..0"
	case plan.last < plan.first && !plan.empty():
		s.problem = "Found reversed plan " + plan.String()
	}
	s.plan, s.beforePlan = &plan, s.total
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
