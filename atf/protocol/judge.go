package protocol

import (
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

func exitedWith(exit model.Exit, code int) bool { return exit.Signal == 0 && exit.Code == code }

// RunningTests returns the innermost tests and subtests that an unfinished case has
// begun and not ended, if its kind of program says that on stdout.
func RunningTests(c model.Case, stdout io.Reader) []string {
	return kindOf(c.Program).running(c, newLineReader(stdout))
}
