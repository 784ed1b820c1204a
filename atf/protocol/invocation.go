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
}

// kyuaCleanupLimit is what kyua allows every cleanup, whatever the case's timeout.
const kyuaCleanupLimit = 60 * time.Second

// ListInvocation returns how to make a program list its cases. It reports false
// for a program whose one case is known without running it.
func ListInvocation(p *model.Program) (Invocation, bool) { return kindOf(p).listInvocation(p) }

// BodyInvocation returns how to run a case. Only an ATF program writes
// resultFile, which must not exist yet.
func BodyInvocation(c model.Case, resultFile string) Invocation {
	return kindOf(c.Program).bodyInvocation(c, resultFile)
}

// CleanupInvocation returns how to run the cleanup routine of a case whose
// metadata has HasCleanup set.
func CleanupInvocation(c model.Case, resultFile string) Invocation {
	if c.Program.Dialect == model.ATFRun {
		return atfRunInvocation(c.Program, resultFile, c.Name+":cleanup")
	}
	return Invocation{Args: append(variables(c.Program, "-v"), c.Name+":cleanup"), Env: []string{insideRunnerEnv}}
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
