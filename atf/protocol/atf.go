package protocol

import (
	"path/filepath"

	"github.com/atfrun/atfrun/atf/model"
)

// atfKind is a program that is built on an ATF library. The other files named
// atf_*.go recognise one, and read its listing and its result.
type atfKind struct{}

// insideRunnerEnv keeps the ATF libraries from warning that they lack isolation.
const insideRunnerEnv = "__RUNNING_INSIDE_ATF_RUN=internal-yes-value"

func (atfKind) listInvocation(p *model.Program, _ string) (Invocation, bool) {
	args := append(variables(p, "-v"), "-l")
	if p.Dialect == model.ATFRun {
		args = append([]string{"-l", sourceDirFlag(p)}, variables(p, "-v")...)
	}
	return Invocation{Args: args, Env: []string{insideRunnerEnv}}, true
}

func (atfKind) readListing(l *listing) (problem string) {
	problem = l.readATF()
	if problem == "" && len(l.cases) > 0 && l.wroteStderr && l.program.Dialect == model.Kyua {
		return "Test case list wrote to stderr"
	}
	return problem
}

func (atfKind) bodyInvocation(c model.Case, resultFile string) Invocation {
	if c.Program.Dialect == model.ATFRun {
		return atfRunInvocation(c.Program, resultFile, c.Name+":body")
	}
	return Invocation{Args: append(variables(c.Program, "-v"), "-r"+resultFile, c.Name), Env: []string{insideRunnerEnv}}
}

func (atfKind) judge(c model.Case, e Evidence) (model.Outcome, []string) {
	return judgeATF(c.Program.Dialect, e, crlfIsNative), nil
}

func atfRunInvocation(p *model.Program, resultFile, part string) Invocation {
	args := append([]string{"-r" + resultFile, sourceDirFlag(p)}, variables(p, "-v")...)
	return Invocation{Args: append(args, part), Env: []string{insideRunnerEnv}}
}

func sourceDirFlag(p *model.Program) string { return "-s" + filepath.Dir(p.Path) }

func (atfKind) running(model.Case, *lineReader) []string { return nil }
