package main

import (
	"os"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/github"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/report"
)

// newGitHubSink returns the sink that annotates a step whose console is screen, and writes its summary.
func newGitHubSink(screen *outlet.Outlet) report.Sink {
	if screen.IsRegular() { // stdout is redirected to a file, which GitHub's runner does not read
		screen = outlet.Stderr()
	}
	options := report.GitHubOptions{Commands: screen.Verbatim(), Workspace: os.Getenv("GITHUB_WORKSPACE")}
	if path := github.SummaryFile(); path != "" {
		options.Summary = summaryFile(path)
		if info, err := os.Stat(path); err == nil {
			options.SummaryUsed = info.Size()
		}
	}
	return report.NewGitHub(options)
}

// A summaryFile is a path to append to. A failure is only a warning: a container may
// have the variable without the file, and the run is none the worse.
type summaryFile string

func (path summaryFile) Write(data []byte) (int, error) {
	file, err := os.OpenFile(string(path), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err == nil {
		defer file.Close()
		_, err = file.Write(data)
	}
	if err != nil {
		warn("cannot write the job summary: " + err.Error())
	}
	return len(data), nil
}
