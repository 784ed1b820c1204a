package main

import (
	"fmt"
	"slices"
	"strings"
)

type verdict int

const (
	passed verdict = iota
	failed
	skipped
)

// A result is that of a test, of a step of the survey, or of a part as a whole.
type result struct {
	part, test string
	verdict    verdict
	text       string // the output of a failure, or the reason for a skip
}

func (r result) name() string { return strings.TrimSpace(r.part + " " + r.test) }

func count(results []result, v verdict) (n int) {
	for _, r := range results {
		if r.verdict == v {
			n++
		}
	}
	return n
}

func counts(results []result) string {
	return fmt.Sprintf("%d passed, %d failed, %d skipped", count(results, passed), count(results, failed), count(results, skipped))
}

// summary puts the failures after the skips, where they are still on the screen.
func summary(results []result) string {
	var text strings.Builder
	for _, r := range results {
		if r.verdict == skipped {
			fmt.Fprintf(&text, "SKIP %s: %s\n", r.name(), r.text)
		}
	}
	for _, r := range results {
		if r.verdict == failed {
			fmt.Fprintf(&text, "FAIL %s\n", r.name())
			for _, line := range excerpt(r.text) {
				fmt.Fprintf(&text, "    %s\n", line)
			}
		}
	}
	return text.String() + counts(results) + "\n"
}

// excerpt keeps both ends of the output: a panic prints its cause first, and a script last.
func excerpt(output string) []string {
	const kept = 12
	lines := strings.Split(strings.TrimRight(output, "\n"), "\n")
	if left := len(lines) - 2*kept; left > 1 {
		return slices.Replace(lines, kept, kept+left, fmt.Sprintf("[%d more lines are in the log]", left))
	}
	return lines
}
