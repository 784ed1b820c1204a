package protocol

import (
	"fmt"
	"io"
	"time"

	"github.com/atfrun/atfrun/atf/internal/exittext"
	"github.com/atfrun/atfrun/atf/model"
)

// An Ending is how one process of a test program ended. (A [model.Ending] is why a
// whole run stopped.)
type Ending struct {
	Exit model.Exit
	// TimedOut says that the deadline passed, which takes priority over Exit.
	TimedOut bool
	// Limit is how long the program was allowed.
	Limit time.Duration
}

// Evidence is what a body is judged by: how it ended, and what it wrote.
type Evidence struct {
	Ending
	// Result is the content of the result file, which ATF and GoogleTest programs write.
	Result []byte
	// ResultErr is why there is no Result: fs.ErrNotExist if the program wrote
	// none, or else the runner's reason for not reading the file.
	ResultErr error
	// Stdout is the whole stream. It is read only for the kinds of program that
	// report there.
	Stdout io.Reader
	// Stderr may say why a program ran no test.
	Stderr model.Output
	// ResultFile is the path that the invocation was given. GoogleTest leaves a
	// file beside it if it exits in the middle of a test.
	ResultFile string
}

// Judge returns the verdict on a case's body.
func Judge(c model.Case, e Evidence) model.Outcome {
	outcome, _ := JudgeWithWarnings(c, e)
	return outcome
}

// JudgeWithWarnings is [Judge], and also returns what the program did wrong that
// does not change the verdict.
func JudgeWithWarnings(c model.Case, e Evidence) (outcome model.Outcome, warnings []string) {
	return kindOf(c.Program).judge(c, e)
}

// judgeExited is for the kinds of program that cannot expect to die or hang. It leaves
// the verdict to byOutput only if the program exited by itself.
func judgeExited(e Evidence, byOutput func(stdout *lineReader) model.Outcome) model.Outcome {
	switch {
	case e.TimedOut:
		return broken("Test case timed out")
	case e.Exit.Signal != 0:
		return broken("Received signal %d", e.Exit.Signal)
	}
	stdout := newLineReader(e.Stdout)
	outcome := byOutput(stdout)
	if stdout.err != nil {
		return broken("Cannot read the test case's output: %v", stdout.err)
	}
	return outcome
}

// withCRLFCause adds to a bad outcome that the program is a script with CRLF
// line ends, if it is. env and shells exit with these codes when they meet a CR.
// Perl and Python read CRLF, so with any other code it is only a possible cause.
func withCRLFCause(c model.Case, exit model.Exit, outcome model.Outcome) model.Outcome {
	if outcome.Verdict.Good() || exit.Code != 2 && exit.Code != 126 && exit.Code != 127 {
		return withCRLFDetail(c, outcome)
	}
	outcome.Reason = withCause(outcome.Reason, explainCRLF(c.Program.Path))
	return outcome
}

// withCRLFDetail mentions CRLF line ends among the details of a bad outcome.
func withCRLFDetail(c model.Case, outcome model.Outcome) model.Outcome {
	if outcome.Verdict.Good() {
		return outcome
	}
	if cause := explainCRLF(c.Program.Path); cause != "" {
		outcome.Details = append(outcome.Details, cause)
	}
	return outcome
}

// JudgeCleanup returns the verdict on a case once its cleanup routine has run. A bad
// verdict on the body stands, and atf-run never required a cleanup to succeed, so in
// both cases a failed cleanup only adds a detail.
func JudgeCleanup(c model.Case, body model.Outcome, end Ending) model.Outcome {
	if !end.TimedOut && exitedWith(end.Exit, 0) {
		return body
	}
	outcome := broken("Test case cleanup timed out")
	detail := "the cleanup timed out"
	if !end.TimedOut {
		outcome = broken("Test case cleanup did not terminate successfully")
		detail = "the cleanup " + exittext.Describe(end.Exit)
	}
	if !body.Verdict.Good() || c.Program.Dialect == model.ATFRun {
		outcome = body
	} else if end.TimedOut {
		return outcome
	}
	outcome.Details = append(outcome.Details[:len(outcome.Details):len(outcome.Details)], detail)
	return outcome
}

func broken(format string, args ...any) model.Outcome {
	return model.Outcome{Verdict: model.Broken, Reason: fmt.Sprintf(format, args...)}
}

func failed(format string, args ...any) model.Outcome {
	return model.Outcome{Verdict: model.Failed, Reason: fmt.Sprintf(format, args...)}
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

func exitedWith(exit model.Exit, code int) bool { return exit.Signal == 0 && exit.Code == code }

// failedWith makes the first of a framework's messages the reason, and the rest details.
func failedWith(messages []string) model.Outcome {
	if len(messages) == 0 {
		return failed("Test case failed; see its output")
	}
	return model.Outcome{Verdict: model.Failed, Reason: messages[0], Details: messages[1:]}
}
