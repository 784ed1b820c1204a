package kyua

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/getopt"
	"github.com/atfrun/atfrun/internal/realpath"
	"github.com/atfrun/atfrun/report"
)

func (k *invocation) junitCommand() command {
	var results, output string
	return command{
		name: "report-junit", help: "Writes the results of a run as JUnit XML.",
		options: []getopt.Option{resultsOption(&results), outputOption(&output)},
		run: func([]string) error {
			return k.writeReport(results, output, func(w io.Writer, run *report.Run, _ string) error { return run.Write(w, report.JUnit) })
		},
	}
}

func (k *invocation) htmlCommand() command {
	var results, list string
	dir, force := "html", false
	return command{
		name: "report-html", help: "Writes the results of a run as a web page.",
		options: []getopt.Option{
			resultsOption(&results),
			{Long: "output", Argument: "path", Set: setPath(&dir), Help: "The directory to create for index.html (default: html)."},
			{Long: "force", Set: getopt.Flag(&force), Help: "Removes that directory first, with all that it holds."},
			{Long: "results-filter", Argument: "types", Set: getopt.Text(&list), Help: "Accepted; the page has every case, and filters of its own."},
		},
		run: func([]string) error {
			if _, err := parseSections(list); err != nil {
				return err
			}
			return withRun(results, func(run *report.Run, path string) error {
				if err := makeOutputDir(dir, force, path); err != nil {
					return err
				}
				index := filepath.Join(dir, "index.html")
				fmt.Fprintf(k.stdout, "Generating %s\n", report.Printable(index))
				k.warnOfRun(run)
				file, err := openOutput(index)
				if err != nil {
					return err
				}
				return cmp.Or(run.Write(file, report.HTML), file.Close())
			})
		},
	}
}

func makeOutputDir(dir string, force bool, results string) error {
	if _, err := os.Lstat(dir); err == nil {
		switch {
		case !force:
			return kyuaError("Output directory '" + dir + "' already exists; maybe use --force?")
		case containsPath(dir, ".") || containsPath(dir, results):
			return kyuaError("Output directory '" + dir + "' holds the current directory or the results, which --force would remove; name another")
		}
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	}
	return os.MkdirAll(dir, 0o777)
}

// containsPath reports whether path is dir or lies below it.
func containsPath(dir, path string) bool {
	resolve := func(path string) string {
		path, _ = filepath.Abs(path)
		path, _ = realpath.Of(path)
		return path
	}
	relative, err := filepath.Rel(resolve(dir), resolve(path))
	return err == nil && filepath.IsLocal(relative)
}
