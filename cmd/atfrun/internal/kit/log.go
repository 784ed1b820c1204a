package main

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// marker begins the lines that package testing writes under -test.v=test2json,
// so that nothing a test prints is taken for a verdict.
const marker = "\x16"

// A testStatus is the word after "---" in the log.
type testStatus string

const (
	statusRunning testStatus = ""
	statusPass    testStatus = "PASS:"
	statusFail    testStatus = "FAIL:"
	statusSkip    testStatus = "SKIP:"
)

// A startedTest is what the log has shown so far of one run of a test.
type startedTest struct {
	name        string
	parent      *startedTest
	output      strings.Builder
	status      testStatus
	hasChildren bool
	childFailed bool
}

// readLog returns the results in a test binary's output, given how it ended.
func readLog(pkg, log string, exitErr error) (results []result) {
	var (
		tests    []*startedTest
		byName   = map[string]*startedTest{}
		outside  = &startedTest{}
		current  = outside
		complete bool
	)
	for line := range strings.Lines(log) {
		// The marker is in mid-line if a test's output did not end with a newline.
		output, framing, _ := strings.Cut(line, marker)
		current.output.WriteString(output)
		switch words := append(strings.Fields(framing), "", "", ""); words[0] {
		case "PASS", "FAIL":
			current, complete = outside, true
		case "===":
			if words[1] == "RUN" {
				test := &startedTest{name: words[2], parent: parentOf(words[2], byName)}
				tests, byName[test.name] = append(tests, test), test
			}
			if current = byName[words[2]]; current == nil {
				current = outside
			}
		case "---":
			if test := byName[words[2]]; test != nil {
				// An example prints its difference, and a panic its cause, after this.
				current, test.status = test, testStatus(words[1])
				if test.status == statusFail && test.parent != nil {
					test.parent.childFailed = true
				}
			}
		}
	}

	for _, test := range tests {
		if r, counted := test.result(pkg); counted {
			results = append(results, r)
		}
	}
	if complete && (exitErr == nil || count(results, failed) > 0) {
		return results
	}
	if exitErr == nil {
		exitErr = errors.New("exit status 0")
	}
	text := "the test binary did not finish cleanly: " + exitErr.Error() + "\n"
	for _, test := range tests {
		if test.status == statusRunning {
			text += test.name + " had not ended\n"
		}
	}
	return append(results, result{pkg, "", failed, text + current.output.String()})
}

// parentOf allows for a subtest with a slash in its own name.
func parentOf(name string, byName map[string]*startedTest) *startedTest {
	for i := strings.LastIndexByte(name, '/'); i >= 0; i = strings.LastIndexByte(name[:i], '/') {
		if parent := byName[name[:i]]; parent != nil && parent.status == statusRunning {
			parent.hasChildren = true
			return parent
		}
	}
	return nil
}

// result returns a test's result. A test with subtests is counted only if it was
// skipped, or failed with output of its own or with no failed subtest.
func (t *startedTest) result(pkg string) (r result, counted bool) {
	switch t.status {
	case statusPass:
		return result{pkg, t.name, passed, ""}, !t.hasChildren
	case statusSkip:
		return result{pkg, t.name, skipped, skipReason(t.output.String())}, true
	case statusFail:
		return result{pkg, t.name, failed, t.output.String()}, !t.childFailed || t.output.Len() > 0
	}
	return result{}, false
}

// skipReason returns the last message of one line, or else the start of the last
// message: testscript logs the whole script after the reason.
func skipReason(output string) string {
	messages := regexp.MustCompile(`(?m)^ +\S+\.go:\d+: ?`).Split(output, -1)[1:]
	for _, message := range slices.Backward(messages) {
		if message = strings.TrimSpace(message); message != "" && !strings.Contains(message, "\n") {
			return message
		}
	}
	for _, message := range slices.Backward(messages) {
		if first, _, _ := strings.Cut(strings.TrimSpace(message), "\n"); first != "" {
			return first
		}
	}
	return "no reason was given"
}
