package protocol

import "github.com/atfrun/atfrun/atf/model"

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

// explainCRLF returns an explanation if path is a script with CRLF line ends, which
// fails in many obscure ways. Otherwise it returns "".
func explainCRLF(path string) string {
	if crlfIsNative {
		return ""
	}
	if line := firstLineOf(path); line.Script && line.CRLF && !line.BOM {
		return line.Defect()
	}
	return ""
}
