package protocol

import (
	"github.com/atfrun/atfrun/atf/internal/exittext"
	"github.com/atfrun/atfrun/atf/model"
)

// plainKind is a program that is one case, and reports by its exit status. Other
// kinds embed it for what they do in the same way.
type plainKind struct{}

func (plainKind) recognises(string) bool { return false }

func (plainKind) listInvocation(*model.Program, string) (Invocation, bool) {
	return Invocation{}, false
}

func (plainKind) readListing(*listing) (problem string) { return "" }

func (plainKind) bodyInvocation(c model.Case, _ string) Invocation {
	return Invocation{Env: variablesAsEnv(c.Program)}
}

func (plainKind) judge(c model.Case, e Evidence) (model.Outcome, []string) {
	return withCRLFCause(c, e.Exit, judgeExited(e, func(*lineReader) model.Outcome {
		if e.Exit.Code != 0 {
			return failed("Returned non-success exit status %s", exittext.Code(e.Exit))
		}
		return model.Outcome{Verdict: model.Passed}
	})), nil
}

func (plainKind) running(model.Case, *lineReader) []string { return nil }
