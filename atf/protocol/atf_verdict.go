package protocol

import (
	"errors"
	"io/fs"
	"strconv"

	"github.com/atfrun/atfrun/atf/internal/exittext"
	"github.com/atfrun/atfrun/atf/model"
)

func judgeATF(dialect model.Dialect, e Evidence, crlf bool) model.Outcome {
	var r reportedResult
	var problem string
	switch {
	case errors.Is(e.ResultErr, fs.ErrNotExist):
		problem = "Failed to open " + e.ResultFile
	case e.ResultErr != nil:
		problem = "Cannot read the test result: " + e.ResultErr.Error()
	default:
		r, problem = parseResultFile(dialect, string(e.Result), crlf)
	}
	if r.Expectation == model.ExpectSignal {
		e.Exit = crashAsSignal(e.Exit)
	}
	if e.TimedOut && r.Expectation == model.ExpectTimeout {
		return r.Outcome
	}
	if dialect == model.ATFRun {
		return judgeAsATFRun(r, problem, e.Ending)
	}
	return judgeAsKyua(r, problem, e)
}

func judgeAsKyua(r reportedResult, problem string, e Evidence) model.Outcome {
	exit := e.Exit
	switch {
	case e.TimedOut:
		return broken("Test case body timed out")
	case errors.Is(e.ResultErr, fs.ErrNotExist):
		return prematureExit(exit)
	case problem != "":
		// From ATF 0.22 a crash leaves an empty file, so the details say how the body ended.
		outcome := broken("%s", problem)
		outcome.Details = []string{"the body " + exittext.Describe(exit)}
		return outcome
	case r.Verdict == model.Broken:
		return r.Outcome
	}
	switch r.Expectation {
	case model.ExpectDeath:
	case model.ExpectTimeout:
		return broken("Expected timeout but %s", exittext.Describe(exit))
	case model.ExpectExit:
		if exit.Signal != 0 {
			return broken("Expected clean exit but %s", exittext.Describe(exit))
		}
		if !r.allows(exit.Code) {
			return failed("Test case expected to exit with code %d but got code %s", r.number, exittext.Code(exit))
		}
	case model.ExpectSignal:
		if exit.Signal == 0 {
			return broken("Expected signal but %s", exittext.Describe(exit))
		}
		if !r.allows(exit.Signal) {
			return failed("Test case expected to receive signal %d but got %d", r.number, exit.Signal)
		}
	default:
		return checkAgainstExit(r.Outcome, exit)
	}
	return r.Outcome
}

// judgeAsATFRun gives atf-run's reasons. atf-run calls every bad outcome failed;
// here a breach of the protocol stays broken.
func judgeAsATFRun(r reportedResult, problem string, end Ending) model.Outcome {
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
		return judgeExitAsATFRun(r, end.Exit)
	case problem != "":
		return broken("Test program %s", exittext.Describe(end.Exit))
	case r.Expectation != model.ExpectDeath && r.Expectation != model.ExpectSignal:
		return broken("Test program %s and created a bogus results file", exittext.Describe(end.Exit))
	case !r.allows(end.Exit.Signal):
		return failed("Test case was expected to exit due to a %d signal but got %d", r.number, end.Exit.Signal)
	}
	return r.Outcome
}

func judgeExitAsATFRun(r reportedResult, exit model.Exit) model.Outcome {
	switch {
	case r.Verdict == model.Failed && exit.Code == 0:
		return broken("Test case exited successfully but reported failure")
	case (r.Verdict == model.Passed || r.Verdict == model.Skipped) && exit.Code != 0:
		return broken("Test case exited as %s but reported an error", r.Verdict)
	case r.Expectation == model.ExpectFailure && exit.Code != 0:
		return broken("Test case returned an error in expected_failure mode but it should not have")
	case r.Expectation == model.ExpectExit && !r.allows(exit.Code):
		return failed("Test case was expected to exit with a %d error code but returned %s", r.number, exittext.Code(exit))
	case r.Expectation == model.ExpectSignal:
		return broken("Test case exited cleanly but was expected to receive a signal")
	case r.Expectation == model.ExpectTimeout:
		return broken("Test case was expected to hang but it continued execution")
	}
	return r.Outcome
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
