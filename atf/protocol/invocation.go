package protocol

import (
	"maps"
	"path/filepath"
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

// insideRunner keeps the ATF libraries from warning that they lack isolation.
const insideRunner = "__RUNNING_INSIDE_ATF_RUN=internal-yes-value"

// kyuaCleanupLimit is what kyua allows every cleanup, whatever the case's timeout.
const kyuaCleanupLimit = 60 * time.Second

// ListInvocation returns how to make a program list its cases. It reports false
// for a program whose one case is known without running it.
func ListInvocation(p *model.Program) (Invocation, bool) {
	switch p.Interface {
	case model.ATF:
		args := append(variables(p, "-v"), "-l")
		if p.Dialect == model.ATFRun {
			args = append([]string{"-l", sourceDirFlag(p)}, variables(p, "-v")...)
		}
		return Invocation{Args: args, Env: []string{insideRunner}}, true
	case model.GoogleTest:
		return googleTestInvocation(p, "--gtest_list_tests"), true
	case model.GoTest:
		return Invocation{Args: []string{"-test.list=."}, Env: environment(p)}, true
	}
	return Invocation{}, false
}

// BodyInvocation returns how to run a case. Only an ATF program writes
// resultFile, which must not exist yet.
func BodyInvocation(c model.Case, resultFile string) Invocation {
	p := c.Program
	switch p.Interface {
	case model.ATF:
		if p.Dialect == model.ATFRun {
			return atfRunInvocation(p, resultFile, c.Name+":body")
		}
		return Invocation{Args: append(variables(p, "-v"), "-r"+resultFile, c.Name), Env: []string{insideRunner}}
	case model.GoogleTest:
		return googleTestInvocation(p, "--gtest_filter="+googleTestFilter(c.Name))
	case model.GoTest:
		// A listed name is a Go identifier, so it needs no quoting.
		return Invocation{Args: []string{"-test.v", "-test.run=^" + c.Name + "$"}, Env: environment(p)}
	}
	return Invocation{Env: environment(p)}
}

// CleanupInvocation returns how to run the cleanup routine of a case whose
// metadata has HasCleanup set.
func CleanupInvocation(c model.Case, resultFile string) Invocation {
	if c.Program.Dialect == model.ATFRun {
		return atfRunInvocation(c.Program, resultFile, c.Name+":cleanup")
	}
	return Invocation{Args: append(variables(c.Program, "-v"), c.Name+":cleanup"), Env: []string{insideRunner}}
}

// CleanupLimit returns how long a cleanup routine may run; 0 means without limit.
func CleanupLimit(c model.Case) time.Duration {
	if c.Program.Dialect == model.ATFRun {
		return c.Metadata.Limit()
	}
	return kyuaCleanupLimit
}

func atfRunInvocation(p *model.Program, resultFile, part string) Invocation {
	args := append([]string{"-r" + resultFile, sourceDirFlag(p)}, variables(p, "-v")...)
	return Invocation{Args: append(args, part), Env: []string{insideRunner}}
}

func sourceDirFlag(p *model.Program) string { return "-s" + filepath.Dir(p.Path) }

// environment carries the variables to a program that takes no -v.
func environment(p *model.Program) []string { return variables(p, "TEST_ENV_") }

// variables returns prefix+NAME=VALUE for each variable, sorted by name.
func variables(p *model.Program, prefix string) []string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(p.Variables)) {
		words = append(words, prefix+name+"="+p.Variables[name])
	}
	return words
}
