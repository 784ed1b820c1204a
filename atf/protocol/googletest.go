package protocol

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// googleTestKind is a program that is built on GoogleTest. It is listed and judged
// by the XML file that GoogleTest writes, which the program's own output cannot
// get into. Its stdout stands in only where there is no such file.
type googleTestKind struct{ plainKind }

// googleTestVariables would leave tests out, repeat them, turn a failure into a
// crash, or have every case write to one file. The others are left to the user.
var googleTestVariables = []string{
	"GTEST_FILTER", "GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX", "GTEST_SHARD_STATUS_FILE", "GTEST_LIST_TESTS",
	"GTEST_FAIL_FAST", "GTEST_REPEAT", "GTEST_OUTPUT", "GTEST_FLAGFILE", "GTEST_BRIEF", "GTEST_FAIL_IF_NO_TEST_SELECTED",
	"GTEST_BREAK_ON_FAILURE", "GTEST_THROW_ON_FAILURE", "GTEST_CATCH_EXCEPTIONS",
}

// runningSuffix, after the result file's path, names a file that GoogleTest makes
// before the tests and removes after them.
const runningSuffix = ".running"

func (googleTestKind) listInvocation(p *model.Program, resultFile string) (Invocation, bool) {
	return googleTestInvocation(p, "--gtest_list_tests", resultFile), true
}

func (googleTestKind) bodyInvocation(c model.Case, resultFile string) Invocation {
	invocation := googleTestInvocation(c.Program, cmp.Or(c.Flag, filterFlag+googleTestPattern(c.Name)), resultFile)
	if resultFile != "" {
		invocation.Env = append(invocation.Env, "TEST_PREMATURE_EXIT_FILE="+resultFile+runningSuffix)
	}
	return invocation
}

func googleTestInvocation(p *model.Program, flag, resultFile string) Invocation {
	args := []string{"--gtest_color=no", flag}
	if resultFile != "" {
		args = append(args, "--gtest_output=xml:"+resultFile)
	}
	return Invocation{Args: args, Env: variablesAsEnv(p), Unset: slices.Concat(googleTestVariables, bazelVariables)}
}

func (googleTestKind) readListing(l *listing) (problem string) {
	if tests, whole := readGoogleTestXML(l.file); whole {
		metadata := withoutCleanup(l.program)
		for _, test := range tests {
			if l.limitProblem == "" {
				l.add(test.name, metadata)
			}
		}
	} else {
		l.readGoogleTestListing()
	}
	excludeLookalikes(l.cases)
	return ""
}

func (googleTestKind) judge(c model.Case, e Evidence) (model.Outcome, []string) {
	var warnings []string
	outcome := judgeExited(e, func(stdout *lineReader) model.Outcome {
		tests, whole := readGoogleTestXML(e.Result)
		if midway := exitedMidway(e.ResultFile); midway || !whole {
			return readGoogleTestStdout(c.Name, stdout).outcome(e.Exit, midway)
		}
		report := summariseGoogleTests(c.Name, tests)
		if report.others > 0 {
			warnings = append(warnings, fmt.Sprintf("it did not run alone: --gtest_filter let %d more of the program's tests run", report.others))
		}
		return report.outcome(e.Exit, stdout)
	})
	return withCRLFCause(c, e.Exit, outcome), warnings
}

// exitedMidway reports whether GoogleTest began to run tests and did not finish.
func exitedMidway(resultFile string) bool {
	_, err := os.Lstat(resultFile + runningSuffix)
	return resultFile != "" && err == nil
}

// A googleTestReport is what the XML file says of a run that was meant for one test.
type googleTestReport struct {
	name string
	// own is nil if the file does not mention the test.
	own *googleTestEntry
	// failures are the test's own, and those of set-ups and tear-downs.
	failures cappedList
	// others counts the other tests that ran.
	others       int
	othersFailed bool
}

func summariseGoogleTests(name string, tests []googleTestEntry) googleTestReport {
	report := googleTestReport{name: name}
	for i, test := range tests {
		if test.name == name {
			report.own = &tests[i]
		}
		if test.name == name || test.outsideTests {
			for _, failure := range test.failures.kept {
				report.failures.add(failure)
			}
			report.failures.more += test.failures.more
		} else if test.selected {
			report.others++
			report.othersFailed = report.othersFailed || len(test.failures.kept) > 0
		}
	}
	return report
}

// outcome reads stdout only for what the file leaves out.
func (r *googleTestReport) outcome(exit model.Exit, stdout *lineReader) model.Outcome {
	if len(r.failures.kept) > 0 {
		return checkAgainstExit(failedWith(r.failures.list()), exit)
	}
	if r.othersFailed && exit.Code == 1 && r.own != nil && r.own.selected {
		if !r.own.started {
			return broken("Test program stopped at another test's failure and did not run the test case")
		}
		exit.Code = 0 // The other tests' failures caused the 1, and are not this case's.
	}
	switch {
	case r.own == nil || !r.own.selected:
		return notRunByGoogleTest(r.name, exit)
	case exit.Code == 1:
		// Up to 1.12 at least, a failure of a suite's set-up or tear-down is not in the file.
		if failures := readGoogleTestStdout(r.name, stdout).failures.list(); len(failures) > 0 {
			return failedWith(failures)
		}
		return failed("Test program reported a failure outside the test case; see its output")
	case !r.own.started:
		// A set-up skipped the test, or it failed and main dropped the status.
		printed := readGoogleTestStdout(r.name, stdout)
		if r.own.skipped && printed.suiteFailed {
			return checkAgainstExit(failedWith(nil), exit)
		}
		return checkAgainstExit(skipped(cmp.Or(r.own.skipReason, printed.skipReason)), exit)
	case r.own.skipped:
		return checkAgainstExit(skipped(r.own.skipReason), exit)
	}
	return checkAgainstExit(model.Outcome{Verdict: model.Passed}, exit)
}

func notRunByGoogleTest(name string, exit model.Exit) model.Outcome {
	switch {
	case exit.Code != 0:
		return prematureExit(exit)
	case strings.HasPrefix(name, "DISABLED_"), strings.Contains(name, ".DISABLED_"), strings.Contains(name, "/DISABLED_"):
		return skipped("Disabled")
	}
	return didNotRun()
}
