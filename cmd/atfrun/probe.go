package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/signals"
	"github.com/atfrun/atfrun/killtree/probe"
)

type probeCmd struct {
	Names    []string `arg:"" optional:"" name:"name" help:"The probes to run, by default all, or cells of the signal matrix. With --compare, the files to read."`
	List     bool     `xor:"list-json,list-html,list-compare" help:"List the probes and the cells, or those named, and mark what cannot run here."`
	Trials   *int     `xor:"compare-trials" placeholder:"N" help:"Repeat each probe N times; by default 10, 60 for a race, and 1 for each of several cells."`
	Timeline bool     `help:"Show a trial's signals and states, as is done for a probe run alone."`
	JSON     bool     `xor:"list-json,compare-json" name:"json" help:"Print the results as JSON, which --compare reads."`
	HTML     string   `xor:"list-html" name:"html" placeholder:"FILE" help:"Also write the results as one HTML page."`
	Compare  bool     `xor:"list-compare,compare-json,compare-trials" help:"Run nothing; lay saved results side by side."`
	colorFlag
}

func (*probeCmd) Help() string {
	return `Each probe is an experiment on processes of its own, repeated, with a control. It answers with what it observed and what that means for a tree killer, or with "inconclusive", or with why it cannot run here. None of these changes the exit status.

To ask a question of your own, name a cell of the signal matrix: SIGNAL/DISPOSITION/STATE. The dispositions are default, handler, ignored and blocked; the states are running, stopped, vfork and zombie. A part may be a list with commas or "all", and the last two may be left out. "matrix" is every cell.

Examples:
	atfrun probe
	atfrun probe term-stopped-default
	atfrun probe --trials 500 fork-past-stop
	atfrun probe TSTP/handler/stopped
	atfrun probe TERM,QUIT/all/vfork
	atfrun probe --json matrix > here.json
	atfrun probe --compare here.json there.json --html both.html`
}

func (c *probeCmd) Run() error {
	switch {
	case c.List:
		return c.list()
	case c.Compare:
		return c.compare()
	}
	return c.runProbes()
}

func (c *probeCmd) list() error {
	err := probe.WriteList(outlet.Stdout(), probe.TextOptions{Color: c.enabled(os.Stdout)}, c.Names...)
	if errors.Is(err, probe.ErrUnknown) {
		return exit.Usage.With(err)
	}
	return err
}

func (c *probeCmd) compare() error {
	if len(c.Names) == 0 {
		return exit.Usagef(`--compare needs files that "atfrun probe --json" wrote`)
	}
	var reports []*probe.Report
	for _, path := range c.Names {
		report, err := probe.Load(path)
		if err != nil {
			return err
		}
		reports = append(reports, report)
	}
	return c.show(reports...)
}

func (c *probeCmd) runProbes() error {
	opts := probe.Options{Names: c.Names}
	if c.Trials != nil {
		if opts.Trials = *c.Trials; opts.Trials < 1 || opts.Trials > probe.MaxTrials {
			return exit.Usagef("--trials %d: want 1 to %d", opts.Trials, probe.MaxTrials)
		}
	}
	status := func(string) {}
	if isTerminal(os.Stderr) {
		status = func(text string) { fmt.Fprintf(os.Stderr, "\r%-45s\r", text) }
	}
	opts.Progress = func(name string, trial, trials int) { status(fmt.Sprintf("%s %d/%d", name, trial, trials)) }

	ctx, watcher := signals.Watch(context.Background())
	defer watcher.Stop()
	report, err := probe.Run(ctx, opts)
	status("")
	if errors.Is(err, probe.ErrUnknown) {
		return exit.Usage.With(err)
	} else if report == nil {
		return err
	}
	c.Timeline = c.Timeline || len(report.Probes) == 1 && report.Complete
	if err := c.show(report); err != nil {
		return err
	}
	if sig, interrupted := watcher.Interrupted(); interrupted {
		return exit.Signal(sig)
	}
	return err
}

// show writes both outputs even if one fails, since a run is slow to repeat.
func (c *probeCmd) show(reports ...*probe.Report) error {
	var err error
	if c.JSON {
		err = reports[0].WriteJSON(os.Stdout)
	} else {
		err = probe.WriteText(os.Stdout, probe.TextOptions{Color: c.enabled(os.Stdout), Timelines: c.Timeline}, reports...)
	}
	return errors.Join(err, savePage(c.HTML, func(w io.Writer) error { return probe.WriteHTML(w, reports...) }))
}
