package protocol

import (
	"maps"
	"slices"
	"time"

	"github.com/atfrun/atfrun/atf/model"
)

// An Invocation says how to start a test program for one step.
type Invocation struct {
	// Args follow the program's path.
	Args []string
	// Env holds NAME=VALUE entries to add to the isolated environment.
	Env []string
	// Unset names variables that the program must not inherit from the runner.
	Unset []string
	// DataDir is empty, or the absolute path of a directory that the program must
	// find in its work directory, under the same base name, if it exists.
	DataDir string
	// OnePipe asks that stdout and stderr be one pipe, which is kept as stdout. The step
	// is then not over until every process has closed it.
	OnePipe bool
	// Err says why the program must not be started. Pass it to [Unstartable].
	Err error
}

// withProgram adds the program's own Args, Env and Unset.
func (i Invocation) withProgram(p *model.Program) Invocation {
	switch p.Interface {
	case model.ATF: // the name of the case must come last
		i.Args = slices.Concat(p.Args, i.Args)
	case model.GoTest:
		args, _ := goTestArgs(p) // the judge reports the error
		i.Args = append(i.Args, args...)
	default:
		i.Args = append(i.Args, p.Args...)
	}
	i.Env, i.Unset = append(i.Env, p.Env...), append(slices.Clip(i.Unset), p.Unset...)
	return i
}

// bazelVariables are how Bazel tells a test framework to run only some tests, or to
// write to a file that every case of a run would then share.
var bazelVariables = []string{
	"TESTBRIDGE_TEST_ONLY", "TESTBRIDGE_TEST_RUNNER_FAIL_FAST", "TEST_TOTAL_SHARDS", "TEST_SHARD_INDEX", "TEST_SHARD_STATUS_FILE",
	"XML_OUTPUT_FILE", "TEST_PREMATURE_EXIT_FILE", "TEST_WARNINGS_OUTPUT_FILE", "TEST_TMPDIR",
}

// kyuaCleanupLimit is what kyua allows every cleanup, whatever the case's timeout.
const kyuaCleanupLimit = 60 * time.Second

// ListInvocation returns how to make a program list its cases. It reports false
// for a program whose one case is known without running it. With [Cases] it
// lists in one run and from stdout alone; a [Lister] copes better with a noisy program.
func ListInvocation(p *model.Program) (Invocation, bool) {
	invocation, lists := kindOf(p).listInvocation(p, "")
	return invocation.withProgram(p), lists
}

// BodyInvocation returns how to run a case. ATF and GoogleTest programs write
// resultFile, which must not exist yet, in a directory that is the case's own.
func BodyInvocation(c model.Case, resultFile string) Invocation {
	return kindOf(c.Program).bodyInvocation(c, resultFile).withProgram(c.Program)
}

// CleanupInvocation returns how to run the cleanup routine of a case whose
// metadata has HasCleanup set.
func CleanupInvocation(c model.Case, resultFile string) Invocation {
	if c.Program.Dialect == model.ATFRun {
		return atfRunInvocation(c.Program, resultFile, c.Name+":cleanup").withProgram(c.Program)
	}
	return Invocation{Args: append(variables(c.Program, "-v"), c.Name+":cleanup"), Env: []string{insideRunnerEnv}}.withProgram(c.Program)
}

// CleanupLimit returns how long a cleanup routine may run; 0 means without limit.
func CleanupLimit(c model.Case) time.Duration {
	if c.Program.Dialect == model.ATFRun {
		return c.Metadata.Limit()
	}
	return kyuaCleanupLimit
}

// variablesAsEnv returns the variables as environment entries, for a program that takes no -v.
func variablesAsEnv(p *model.Program) []string { return variables(p, "TEST_ENV_") }

// variables returns prefix+NAME=VALUE for each variable, sorted by name.
func variables(p *model.Program, prefix string) []string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(p.Variables)) {
		words = append(words, prefix+name+"="+p.Variables[name])
	}
	return words
}
