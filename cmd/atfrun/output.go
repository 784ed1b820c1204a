package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/report"
)

// outputFlags say where the results of a run go.
type outputFlags struct {
	Results string `short:"r" placeholder:"DIR" help:"Store the run in this new or empty directory. Default: among the user's runs."`
	JUnit   string `name:"junit" placeholder:"FILE" help:"Write a JUnit report."`
	HTML    string `name:"html" placeholder:"FILE" help:"Write a self-contained HTML report."`
	Events  string `placeholder:"FILE" help:"Write each event as a line of JSON as it happens. With -, to stdout, and the console moves to stderr."`
	colorFlag
}

// files returns the paths that were given.
func (f *outputFlags) files() []string {
	return slices.DeleteFunc([]string{f.JUnit, f.HTML, f.Events}, func(path string) bool { return path == "" })
}

// A runOutput holds every sink and file that a run is written to.
type runOutput struct {
	sink    report.Sink
	console *report.Console
	tally   report.Tally

	dir       string
	events    *os.File
	documents map[report.Format]*os.File
}

// open makes every file now. A wrong path is then found before the run and not
// after it, and an earlier run's report cannot pass for that of a killed one.
func (f *outputFlags) open(root string, rerun []string) (*runOutput, error) {
	if files := f.files(); len(slices.Compact(slices.Sorted(slices.Values(files)))) < len(files) {
		return nil, errSharedFile()
	}
	journal, err := createJournal(f.Results, root)
	if err != nil {
		return nil, err
	}
	out := &runOutput{dir: journal.Dir(), documents: make(map[report.Format]*os.File)}
	if err := out.createFiles(f); err != nil {
		return nil, errors.Join(err, out.closeFiles(), removeJournal(journal))
	}
	screen := os.Stdout
	if slices.Contains(f.files(), "-") {
		screen = os.Stderr
	}
	out.console = report.NewConsole(screen, report.ConsoleOptions{Color: f.enabled(screen), StoredIn: out.dir, Warnings: os.Stderr})
	sinks := []report.Sink{journal, &out.tally, withRerun{out.console, rerun}}
	if out.events != nil {
		sinks = append(sinks, report.NewEventStream(out.events))
	}
	out.sink = report.Tee(sinks...)
	return out, nil
}

// withRerun gives a sink a different rerun command from the one that is stored. The
// user's own console may show the values of variables; a report may not.
type withRerun struct {
	report.Sink
	rerun []string
}

func (s withRerun) Event(event model.Event) error {
	if started, ok := event.(*model.RunStarted); ok {
		own := *started
		own.Rerun = s.rerun
		event = &own
	}
	return s.Sink.Event(event)
}

// createJournal falls back on a temporary directory when the user's store cannot
// be written, as in a package build: that is no reason not to test.
func createJournal(dir, root string) (*report.Journal, error) {
	if dir != "" {
		return report.Create(dir)
	}
	store, err := report.DefaultStore()
	if err == nil {
		var journal *report.Journal
		if journal, err = store.Create(root); err == nil {
			return journal, nil
		}
	}
	dir, tempErr := os.MkdirTemp("", "atfrun-results-")
	if tempErr != nil {
		return nil, fmt.Errorf("%w; name another place with -r", err)
	}
	warn(fmt.Sprintf("%v; using %s", err, dir))
	return report.Create(dir)
}

// removeJournal removes the files of a run that never began, so that its directory can
// be named again. The directory held nothing else a moment ago.
func removeJournal(journal *report.Journal) error {
	err := journal.Close()
	entries, _ := os.ReadDir(journal.Dir())
	for _, entry := range entries {
		err = errors.Join(err, os.Remove(filepath.Join(journal.Dir(), entry.Name())))
	}
	return errors.Join(err, os.Remove(journal.Dir()))
}

func (o *runOutput) createFiles(f *outputFlags) (err error) {
	for format, path := range map[report.Format]string{report.JUnit: f.JUnit, report.HTML: f.HTML} {
		if path != "" {
			if o.documents[format], err = createFile(path); err != nil {
				return err
			}
		}
	}
	if f.Events != "" {
		if o.events, err = createFile(f.Events); err != nil {
			return err
		}
	}
	junit, html := o.documents[report.JUnit], o.documents[report.HTML]
	if sameFile(junit, html) || sameFile(junit, o.events) || sameFile(html, o.events) {
		return errSharedFile()
	}
	return nil
}

func errSharedFile() error {
	return exit.Usagef("--junit, --html and --events each need a file of their own")
}

// close ends the run's output and writes the documents. runErr is how the run ended,
// and is the error to report first: the others tend to follow from it.
func (o *runOutput) close(runErr error) error {
	err := cmp.Or(runErr, o.sink.Close())
	if err != nil {
		err = fmt.Errorf("%w\nThe results that were stored are in %s", err, o.dir)
	}
	return errors.Join(err, o.writeDocuments(), o.closeFiles())
}

func (o *runOutput) writeDocuments() error {
	if len(o.documents) == 0 {
		return nil
	}
	run, err := report.Open(o.dir)
	if err != nil {
		return err
	}
	defer run.Close()
	for format, file := range o.documents {
		err = errors.Join(err, run.Write(file, format))
	}
	return err
}

func (o *runOutput) closeFiles() error {
	err := closeFile(o.events)
	for _, file := range o.documents {
		err = errors.Join(err, closeFile(file))
	}
	return err
}

func warn(message string) { fmt.Fprintln(os.Stderr, "warning:", report.Printable(message)) }
