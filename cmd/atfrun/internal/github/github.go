// Package github keeps tests from commanding the runner of GitHub Actions, which obeys
// certain lines of a step's output and reads files that the step's environment names.
package github

import (
	"os"
	"sync"
)

// Active reports whether this is a step of a workflow, and the user has not said to ignore that.
func Active() bool {
	return os.Getenv("GITHUB_ACTIONS") == "true" && os.Getenv("ATFRUN_GITHUB") != "off"
}

var summaryFile = sync.OnceValue(func() string { return os.Getenv("GITHUB_STEP_SUMMARY") })

// SummaryFile returns the path of the step's summary, or "", even after [HideFiles].
func SummaryFile() string { return summaryFile() }

// HideFiles takes the runner's files out of this process's environment, so that nothing
// which it starts inherits them: no case, listing, fixture, build or debugger.
func HideFiles() {
	if !Active() {
		return
	}
	summaryFile()
	for _, name := range []string{"GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"} {
		_ = os.Unsetenv(name) // it fails only for a name that no variable can have
	}
}
