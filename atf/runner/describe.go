package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

// Describe reads the arguments, executable and usage of live processes. It takes
// two seconds at most; past the first thousand it only counts them by name.
//
// Deprecated: This was exported for the atfrun command. A [model.Result] has its
// processes described, and package proclist describes any other.
func Describe(processes []proclist.Process) model.Census { return treewatch.Describe(processes) }

// DescribeSurvivors is [Describe] with each one's cause.
//
// Deprecated: As for [Describe].
func DescribeSurvivors(survivors []killtree.Survivor) model.Census {
	return treewatch.DescribeSurvivors(survivors)
}

// countAndNames returns a phrase such as "3 processes: sleep, sleep, nc".
func countAndNames(census model.Census) string {
	const named = 3
	var names []string
	for _, p := range census.Processes[:min(named, len(census.Processes))] {
		names = append(names, p.Name)
	}
	count := census.Count()
	if count == 1 {
		return "1 process: " + names[0]
	}
	if count > named {
		names = append(names, "...")
	}
	return fmt.Sprintf("%d processes: %s", count, strings.Join(names, ", "))
}

// hideVariables takes the values of a program's variables, which may be secrets, out of
// the command lines in a result. An ATF program gets each as the argument -vNAME=VALUE.
func hideVariables(result *model.Result, program *model.Program) {
	all := []model.Census{result.Leaks, result.Ended, result.Survivors}
	for _, hang := range slices.Concat(result.Hangs, result.Cuts) {
		all = append(all, hang.Tree)
	}
	for _, census := range all {
		for _, p := range census.Processes {
			for i, word := range p.Argv {
				flag, _, hasValue := strings.Cut(word, "=")
				name, isFlag := strings.CutPrefix(flag, "-v")
				if _, isVariable := program.Variables[name]; hasValue && isFlag && isVariable {
					p.Argv[i] = flag + "=..."
				}
			}
		}
	}
}
