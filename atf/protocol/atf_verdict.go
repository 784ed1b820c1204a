package protocol

import (
	"errors"
	"io/fs"
	"strconv"

	"github.com/atfrun/atfrun/atf/model"
)

func judgeATF(dialect model.Dialect, e Evidence, crlf bool) model.Outcome {
	var c claim
	var problem string
	switch {
	case errors.Is(e.ResultErr, fs.ErrNotExist):
		problem = "Results file does not exist"
	case e.ResultErr != nil:
		problem = "Cannot read the test result: " + e.ResultErr.Error()
	default:
		c, problem = parseClaim(string(e.Result), crlf)
	}
	if c.Expectation == model.ExpectSignal {
		e.Exit = crashAsSignal(e.Exit)
	}
	if e.TimedOut && c.Expectation == model.ExpectTimeout {
		return c.Outcome
	}
	if dialect == model.ATFRun {
		return judgeAsATFRun(c, problem, e.Ending)
	}
	return judgeAsKyua(c, problem, e)
}

func judgeAsKyua(c claim, problem string, e Evidence) model.Outcome {
	exit := e.Exit
	switch {
	case e.TimedOut:
		return broken("Test case body timed out")
	case errors.Is(e.ResultErr, fs.ErrNotExist):
		return prematureExit(exit)
	case problem != "":
		// From ATF 0.22 a crash leaves an empty file, and the crash is the news.
		outcome := broken("%s", problem)
		outcome.Details = []string{"the body " + describe(exit)}
		return outcome
	case c.Verdict == model.Broken:
		return c.Outcome
	}
	switch c.Expectation {
	case model.ExpectDeath:
	case model.ExpectTimeout:
		return broken("Expected timeout but %s", describe(exit))
	case model.ExpectExit:
		if exit.Signal != 0 {
			return broken("Expected clean exit but %s", describe(exit))
		}
		if !c.allows(exit.Code) {
			return failed("Test case expected to exit with code %d but got code %s", c.number, exitCode(exit))
		}
	case model.ExpectSignal:
		if exit.Signal == 0 {
			return broken("Expected signal but %s", describe(exit))
		}
		if !c.allows(exit.Signal) {
			return failed("Test case expected to receive signal %d but got %d", c.number, exit.Signal)
		}
	default:
		return confirm(c.Outcome, exit)
	}
	return c.Outcome
}

// judgeAsATFRun gives atf-run's reasons. atf-run calls every bad outcome failed;
// here a breach of the protocol stays broken.
func judgeAsATFRun(c claim, problem string, end Ending) model.Outcome {
	if problem == "" && c.Verdict == model.Broken {
		problem = "Unknown test result 'broken'"
	}
	if c.number == -1 { // atf-run's own spelling of "any".
		c.hasNumber = false
	}
	switch {
	case end.TimedOut:
		seconds, unit := strconv.FormatFloat(end.Limit.Seconds(), 'f', -1, 64), "seconds"
		if seconds == "1" {
			unit = "second"
		}
		return broken("Test case timed out after %s %s", seconds, unit)
	case end.Exit.Signal == 0 && problem != "":
		return broken("Test case exited normally but failed to create the results file: %s", problem)
	case end.Exit.Signal == 0:
		return judgeExitAsATFRun(c, end.Exit)
	case problem != "":
		return broken("Test program %s", describe(end.Exit))
	case c.Expectation != model.ExpectDeath && c.Expectation != model.ExpectSignal:
		return broken("Test program %s and created a bogus results file", describe(end.Exit))
	case !c.allows(end.Exit.Signal):
		return failed("Test case was expected to exit due to a %d signal but got %d", c.number, end.Exit.Signal)
	}
	return c.Outcome
}

func judgeExitAsATFRun(c claim, exit model.Exit) model.Outcome {
	switch {
	case c.Verdict == model.Failed && exit.Code == 0:
		return broken("Test case exited successfully but reported failure")
	case (c.Verdict == model.Passed || c.Verdict == model.Skipped) && exit.Code != 0:
		return broken("Test case exited as %s but reported an error", c.Verdict)
	case c.Expectation == model.ExpectFailure && exit.Code != 0:
		return broken("Test case returned an error in expected_failure mode but it should not have")
	case c.Expectation == model.ExpectExit && !c.allows(exit.Code):
		return failed("Test case was expected to exit with a %d error code but returned %s", c.number, exitCode(exit))
	case c.Expectation == model.ExpectSignal:
		return broken("Test case exited cleanly but was expected to receive a signal")
	case c.Expectation == model.ExpectTimeout:
		return broken("Test case was expected to hang but it continued execution")
	}
	return c.Outcome
}

// crashAsSignal gives a crash on Windows, which has no signals, the number that
// its C runtime has for it. No exit code on Unix is this large.
func crashAsSignal(exit model.Exit) model.Exit {
	switch status := uint32(exit.Code); {
	case status == 0xC000013A: // STATUS_CONTROL_C_EXIT
		exit.Signal = 2
	case status == 0xC000001D || status == 0xC0000096: // An illegal or privileged instruction.
		exit.Signal = 4
	case status >= 0xC000008D && status <= 0xC0000095: // The faults of arithmetic.
		exit.Signal = 8
	case status == 0xC0000005 || status == 0xC00000FD: // An access violation, or stack overflow.
		exit.Signal = 11
	case status == 0xC0000409: // The fast failure that abort raises.
		exit.Signal = 22
	}
	return exit
}
