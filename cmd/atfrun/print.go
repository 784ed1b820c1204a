package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/report"
)

// writeStdout writes text to standard output.
func writeStdout(text string) error {
	_, err := io.WriteString(outlet.Stdout(), text)
	return err
}

func warn(message string) { fmt.Fprintln(outlet.Stderr(), "warning:", report.Printable(message)) }

// printError prints an error, which may quote a suite's files or a program's output.
func printError(message string) {
	prefix := "atfrun: "
	for line := range strings.SplitSeq(message, "\n") {
		fmt.Fprintln(outlet.Stderr(), prefix+report.Printable(strings.ReplaceAll(line, "\t", "    ")))
		prefix = ""
	}
}

// buildNotice tells of a build, which can take minutes before the first case.
func buildNotice(packages int) string {
	if packages == 1 {
		return "Building the tests of 1 Go package"
	}
	return fmt.Sprintf("Building the tests of %d Go packages", packages)
}

func printBuildNotice(packages int) { fmt.Fprintln(outlet.Stderr(), buildNotice(packages)) }

func printTree(census model.Census, color bool) error {
	if census.Count() == 0 {
		return nil
	}
	return writeStdout(strings.Join(report.DrawTree(census, report.TreeOptions{Color: color}), "\n") + "\n")
}

func countProcesses(n int) string {
	if n == 1 {
		return "1 process"
	}
	return fmt.Sprintf("%d processes", n)
}
