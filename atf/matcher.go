package atf

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// A Matcher checks what a command wrote to one stream. Its error completes a
// sentence that starts with the stream's name.
type Matcher func(output string) error

func (m Matcher) orEmpty() Matcher {
	if m != nil {
		return m
	}
	return func(output string) error {
		if output != "" {
			return errors.New("is not empty")
		}
		return nil
	}
}

// Anything accepts all output.
func Anything() Matcher { return func(string) error { return nil } }

// Equals wants exactly the text, final newline included.
func Equals(text string) Matcher {
	return func(output string) error {
		for line, got, want := 1, output, text; got != "" || want != ""; line++ {
			gotLine, wantLine := firstLine(got), firstLine(want)
			if gotLine != wantLine {
				return fmt.Errorf("line %d is %s, want %s", line, quoteLine(gotLine), quoteLine(wantLine))
			}
			got, want = got[len(gotLine):], want[len(wantLine):]
		}
		return nil
	}
}

// firstLine keeps the newline, so that a missing one counts as a difference.
func firstLine(text string) string {
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		return text[:end+1]
	}
	return text
}

func quoteLine(line string) string {
	if line == "" {
		return "the end"
	}
	return fmt.Sprintf("%.200q", line)
}

// Contains wants the text somewhere in the output.
func Contains(text string) Matcher {
	return func(output string) error {
		if !strings.Contains(output, text) {
			return fmt.Errorf("does not contain %q", text)
		}
		return nil
	}
}

// Matches wants a match for a pattern of package regexp, in which ^ and $ match
// at the ends of each line.
func Matches(pattern string) Matcher {
	return func(output string) error {
		matched, err := regexp.MatchString("(?m)"+pattern, output)
		if err != nil {
			return fmt.Errorf("cannot be matched: %w", err)
		}
		if !matched {
			return fmt.Errorf("has no match for %#q", pattern)
		}
		return nil
	}
}
