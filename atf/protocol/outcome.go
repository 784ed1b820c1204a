package protocol

import (
	"fmt"

	"github.com/atfrun/atfrun/atf/internal/exittext"
	"github.com/atfrun/atfrun/atf/model"
)

func broken(format string, args ...any) model.Outcome {
	return model.Outcome{Verdict: model.Broken, Reason: fmt.Sprintf(format, args...)}
}

func failed(format string, args ...any) model.Outcome {
	return model.Outcome{Verdict: model.Failed, Reason: fmt.Sprintf(format, args...)}
}

// failedWith makes the first of a framework's messages the reason, and the rest details.
func failedWith(messages []string) model.Outcome {
	if len(messages) == 0 {
		return failed("Test case failed; see its output")
	}
	return model.Outcome{Verdict: model.Failed, Reason: messages[0], Details: messages[1:]}
}

// skipped is for a program whose reason for a skip is optional.
func skipped(reason string) model.Outcome {
	if reason == "" {
		reason = "No reason specified"
	}
	return model.Outcome{Verdict: model.Skipped, Reason: reason}
}

func prematureExit(exit model.Exit) model.Outcome {
	return broken("Premature exit; test case %s", exittext.Describe(exit))
}

func didNotRun() model.Outcome {
	return broken("Test program exited with code 0 but did not run the test case")
}

// checkAgainstExit returns the reported outcome if the exit status agrees with it,
// and a broken one otherwise.
func checkAgainstExit(reported model.Outcome, exit model.Exit) model.Outcome {
	subject, code := "Passed test case should have reported success", 0
	switch reported.Verdict {
	case model.Skipped:
		subject = "Skipped test case should have reported success"
	case model.ExpectedFailure:
		subject = "Expected failure should have reported success"
	case model.Failed:
		subject, code = "Failed test case should have reported failure", 1
	}
	if exitedWith(exit, code) {
		return reported
	}
	return broken("%s but %s", subject, exittext.Describe(exit))
}
