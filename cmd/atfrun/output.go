package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/github"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/history"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/internal/setting"
	"github.com/atfrun/atfrun/report"
)

// outputFlags say where the results of a run go.
type outputFlags struct {
	Results, JUnit, HTML, Events string
	colorFlag
}

func outputFlagsOf(front setting.FrontEnd) *outputFlags {
	return &outputFlags{
		Results: setting.Or(front.Results, ""), JUnit: setting.Or(front.JUnit, ""), HTML: setting.Or(front.HTML, ""),
		Events: setting.Or(front.Events, ""), colorFlag: colorOf(front),
	}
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
	screen    *outlet.Outlet
	events    *outlet.Outlet
	documents map[report.Format]*outlet.Outlet
}

// open makes every file now. A wrong path is then found before the run and not
// after it, and an earlier run's report cannot pass for that of a killed one.
func (f *outputFlags) open(root string, rerun []string, stopwatch report.Sink, hint fmt.Stringer) (*runOutput, error) {
	if files := f.files(); len(slices.Compact(slices.Sorted(slices.Values(files)))) < len(files) {
		return nil, errSharedFile()
	}
	journal, err := createJournal(f.Results, root)
	if err != nil {
		return nil, err
	}
	out := &runOutput{dir: journal.Dir(), documents: make(map[report.Format]*outlet.Outlet)}
	if err := out.createFiles(f); err != nil {
		out.discardFiles()
		return nil, errors.Join(err, removeJournal(journal))
	}
	out.screen = outlet.Stdout()
	if slices.Contains(f.files(), "-") {
		out.screen = outlet.Stderr()
	}
	out.console = report.NewConsole(out.screen, report.ConsoleOptions{
		Color: f.enabled(out.screen.File()), StoredIn: out.dir, Warnings: outlet.Stderr(), Hint: hint,
	})
	sinks := []report.Sink{journal, &out.tally, stopwatch, withRerun{out.console, rerun}}
	if out.events != nil {
		sinks = append(sinks, report.NewEventStream(out.events))
	}
	if github.Active() {
		sinks = append(sinks, newGitHubSink(out.screen))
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

func createJournal(dir, root string) (*report.Journal, error) {
	if dir != "" {
		return report.Create(dir)
	}
	journal, err := history.Start("", root, warn)
	if err != nil {
		return nil, fmt.Errorf("%w; name another place with -r", err)
	}
	return journal, nil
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
			if o.documents[format], err = createOutlet(path); err != nil {
				return err
			}
		}
	}
	if f.Events != "" {
		if o.events, err = createOutlet(f.Events); err != nil {
			return err
		}
	}
	junit, html, events := o.documents[report.JUnit].File(), o.documents[report.HTML].File(), o.events.File()
	if sameFile(junit, html) || sameFile(junit, events) || sameFile(html, events) {
		return errSharedFile()
	}
	return nil
}

func errSharedFile() error {
	return exit.Usagef("--junit, --html and --events each need a file of their own")
}

// live returns the outlets that are written as the run goes.
func (o *runOutput) live() []*outlet.Outlet {
	if o.events == nil {
		return []*outlet.Outlet{o.screen}
	}
	return []*outlet.Outlet{o.screen, o.events}
}

// close ends the run's output and writes the documents. runErr is how the run ended,
// and is the error to report first: the others tend to follow from it.
func (o *runOutput) close(runErr error) error {
	err := cmp.Or(runErr, o.sink.Close())
	// Each reader is served by itself, since it may wait for another of them to end.
	var (
		readers              sync.WaitGroup
		screenErr, eventsErr error
		regular              []report.Format
	)
	readers.Go(func() { screenErr = o.screen.Flush() })
	readers.Go(func() { eventsErr = o.events.Close() })
	documentErrs := make([]error, len(o.documents)+1)
	for i, format := range slices.Sorted(maps.Keys(o.documents)) {
		if o.documents[format].IsRegular() {
			regular = append(regular, format)
		} else {
			readers.Go(func() { documentErrs[i+1] = o.writeDocuments(format) })
		}
	}
	documentErrs[0] = o.writeDocuments(regular...)
	readers.Wait()
	if err = cmp.Or(err, screenErr, eventsErr); err != nil {
		err = fmt.Errorf("%w\nThe results that were stored are in %s", err, o.dir)
	}
	return errors.Join(err, errors.Join(documentErrs...))
}

// writeDocuments writes and closes the documents of those formats.
func (o *runOutput) writeDocuments(formats ...report.Format) error {
	if len(formats) == 0 {
		return nil
	}
	run, err := report.Open(o.dir)
	if err != nil {
		return err
	}
	defer run.Close()
	for _, format := range formats {
		document := o.documents[format]
		err = errors.Join(err, cmp.Or(writeDocument(run, format, document), document.Close()))
	}
	return err
}

// discardFiles closes the files of a run that never began.
func (o *runOutput) discardFiles() {
	outlet.Hurry() // a FIFO may have no reader
	_ = o.events.Close()
	for _, document := range o.documents {
		_ = document.Close()
	}
}
