package check

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/hostshell"
)

type outputKind uint8

const (
	checkEmpty outputKind = iota
	checkFile
	checkInline
	checkMatch
	checkSave
	checkIgnore
)

// An outputCheck is the value of one -o or -e.
type outputCheck struct {
	kind    outputKind
	negated bool
	value   string
}

func appendOutputCheck(checks []outputCheck, spec string) ([]outputCheck, error) {
	action, value, hasValue := strings.Cut(spec, ":")
	if !hasValue {
		value = spec // as in ATF, where "-o save" writes the file "save"
	}
	action, negated := strings.CutPrefix(action, "not-")
	kind, known := map[string]outputKind{
		"empty": checkEmpty, "file": checkFile, "inline": checkInline,
		"match": checkMatch, "save": checkSave, "ignore": checkIgnore,
	}[action]
	if !known {
		return nil, usageError("Invalid output checker")
	}
	if negated && (kind == checkSave || kind == checkIgnore) {
		return nil, usageError("Cannot negate " + action + " checker")
	}
	return append(checks, outputCheck{kind, negated, value}), nil
}

// checkStream makes every check, even after one has failed.
func checkStream(checks []outputCheck, s *stream, log io.Writer) (bool, error) {
	all := true
	for _, c := range checks {
		passed, err := c.check(s, log)
		if err != nil {
			return false, err
		}
		all = all && passed
	}
	return all, nil
}

func (c outputCheck) check(s *stream, log io.Writer) (bool, error) {
	switch c.kind {
	case checkEmpty:
		return c.checkEmpty(s, log)
	case checkInline:
		return c.checkEqual(s, strings.NewReader(unescape(c.value)), "expected", "expected value", log)
	case checkFile:
		golden, err := os.Open(hostshell.NativePath(c.value))
		if err != nil {
			return false, fmt.Errorf("cannot read the golden output: %w", err)
		}
		defer golden.Close()
		return c.checkEqual(s, golden, c.value, "golden output", log)
	case checkMatch:
		return c.checkMatch(s, log)
	case checkSave:
		// ATF passes a save that failed, and suites' verdicts must not change.
		if err := s.save(hostshell.NativePath(c.value)); err != nil {
			fmt.Fprintf(log, "atf-check: WARNING: %s was not saved: %v\n", s.name, err)
		}
	}
	return true, nil
}

func (c outputCheck) checkEmpty(s *stream, log io.Writer) (bool, error) {
	if (s.size == 0) != c.negated {
		return true, nil
	}
	if c.negated {
		fmt.Fprintf(log, "Fail: %s is empty\n", s.name)
		return false, nil
	}
	fmt.Fprintf(log, "Fail: %s not empty\n", s.name)
	d, err := compare(strings.NewReader(""), s.reader())
	if d != nil {
		d.explain(log, "/dev/null", s.name)
	}
	return false, err
}

func (c outputCheck) checkEqual(s *stream, want io.Reader, label, what string, log io.Writer) (bool, error) {
	d, err := compare(want, s.reader())
	switch {
	case err != nil:
		return false, fmt.Errorf("cannot compare %s with the %s: %w", s.name, what, err)
	case (d == nil) != c.negated:
		return true, nil
	case c.negated:
		fmt.Fprintf(log, "Fail: %s matches %s\n", s.name, what)
		s.show(log)
	default:
		fmt.Fprintf(log, "Fail: %s does not match %s\n", s.name, what)
		d.explain(log, label, s.name)
	}
	return false, nil
}

func (c outputCheck) checkMatch(s *stream, log io.Writer) (bool, error) {
	found, err := anyLineMatches(c.value, s.reader(), maxLine)
	switch {
	case err != nil:
		return false, err
	case found != c.negated:
		return true, nil
	case c.negated:
		fmt.Fprintf(log, "Fail: regexp %s is in %s\n", c.value, s.name)
	default:
		fmt.Fprintf(log, "Fail: regexp %s not in %s\n", c.value, s.name)
	}
	s.show(log)
	return false, nil
}

// unescape decodes the text of an inline check.
func unescape(text string) string {
	const letters, meanings = `abcefnrtv\`, "\a\b\\\x1b\f\n\r\t\v\\"
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+1 < len(text) {
			if known := strings.IndexByte(letters, text[i+1]); known >= 0 {
				c = meanings[known]
				i++
			} else if text[i+1] == '0' {
				c = 0
				for last := i + 4; i < last && i+1 < len(text) && '0' <= text[i+1] && text[i+1] <= '7'; i++ {
					c = c<<3 | (text[i+1] - '0')
				}
			}
		}
		out = append(out, c)
	}
	return string(out)
}
