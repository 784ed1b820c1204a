package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/history"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/report"
)

type reportCmd struct {
	Dirs []string `arg:"" optional:"" placeholder:"DIR" help:"Stored runs or tps files, as with -r."`

	Results  []string      `short:"r" sep:"none" placeholder:"DIR" help:"A stored run, or a file with the output of atf-run. Repeatable, to merge shards. Default: the latest run of the suite here, else of any."`
	Kyuafile string        `short:"k" placeholder:"FILE" help:"Take the latest run of this suite."`
	Format   report.Format `short:"f" placeholder:"FORMAT" default:"text" complete:"text,json,events,junit,tap,html,tps" help:"text, json, events, junit, tap, html or tps."`
	Output   string        `short:"o" placeholder:"FILE" help:"Write there instead of to stdout."`
	Check    bool          `help:"Exit with 1 unless every verdict is good, every filter matched and every shard is there."`
	colorFlag
}

func (*reportCmd) Help() string {
	return `The status is 1 if the run is incomplete: cut short, still going, or with a shard
missing or doubled. As with kyua, bad verdicts alone leave it 0.

Examples:
	atfrun report
	atfrun report --format html -o report.html
	atfrun report --check --format junit -o all.xml shards/*
	atfrun report --format html -o report.html test.tps`
}

func (c *reportCmd) Run() error {
	dirs := slices.Concat(c.Results, c.Dirs)
	if len(dirs) > 0 && c.Kyuafile != "" {
		return exit.Usagef("give either -k or stored runs, not both")
	}
	if len(dirs) == 0 {
		latest, err := latestRun(c.Kyuafile)
		if err != nil {
			return err
		}
		dirs = []string{latest}
	}
	run, release, err := history.Open(dirs)
	if err != nil {
		return err
	}
	defer release()
	out, err := createOutlet(cmp.Or(c.Output, "-"))
	if err != nil {
		return err
	}
	if err := cmp.Or(c.write(out, run), out.Close()); err != nil {
		return err
	}
	c.warnOfExtension()
	if c.Format != report.Text || out != outlet.Stdout() {
		for _, problem := range run.Problems() {
			warn("the run is incomplete: " + problem)
		}
	}
	if summary := run.Summary(); !summary.Complete || (c.Check && !summary.Green()) {
		return exit.Bad
	}
	// One shard's report is complete by itself, but a gate must not pass because
	// all of the others were lost.
	if c.Check && len(dirs) == 1 {
		if shard := shardOf(run); shard.Count > 1 {
			return exit.Bad.With(fmt.Errorf("this is shard %d/%d alone; --check needs them all", shard.Index, shard.Count))
		}
	}
	return nil
}

// warnOfExtension warns that "-o report.html" without --format writes plain text.
func (c *reportCmd) warnOfExtension() {
	formats := map[string]report.Format{".html": report.HTML, ".xml": report.JUnit, ".json": report.JSON, ".tap": report.TAP}
	if meant, known := formats[filepath.Ext(c.Output)]; known && c.Format == report.Text {
		warn(fmt.Sprintf("%s holds plain text; add --format %s if you meant that", c.Output, meant))
	}
}

func shardOf(run *report.Run) model.Shard {
	var plan planReader
	_ = run.Replay(&plan) // it is cut short on purpose
	return plan.shard
}

// A planReader is a sink that stops a replay once it has seen the plan.
type planReader struct{ shard model.Shard }

func (r *planReader) Event(event model.Event) error {
	if planned, ok := event.(*model.RunPlanned); ok {
		r.shard = planned.Shard
		return io.EOF
	}
	return nil
}

func (*planReader) Close() error { return nil }

func (c *reportCmd) write(out *outlet.Outlet, run *report.Run) error {
	if c.Format != report.Text {
		return writeDocument(run, c.Format, out)
	}
	console := report.NewConsole(out, report.ConsoleOptions{Color: c.enabled(out.File()), Stored: true})
	return cmp.Or(run.Replay(console), console.Close())
}

// latestRun returns the newest run of the suite file, or with none given, of the
// suite here. Where there is no suite it is the newest of all.
func latestRun(file string) (string, error) {
	root, err := suiteRoot(file)
	if err != nil {
		return "", err
	}
	dirs, err := history.List(root)
	if errors.Is(err, report.ErrNoRuns) {
		err = fmt.Errorf("%w; \"atfrun runs\" lists what there is, and -r names a run that is stored elsewhere", err)
	}
	if err != nil {
		return "", err
	}
	return dirs[0], nil
}

// suiteRoot returns the top directory of the suite that -k names or that is
// here, or "" if there is neither.
func suiteRoot(file string) (string, error) {
	if file == "" {
		if _, err := suite.Find("."); errors.Is(err, suite.ErrNoSuite) {
			if _, isBuild := suite.FindCMake("."); !isBuild {
				return "", nil
			}
		}
		return os.Getwd()
	}
	info, err := os.Stat(file)
	if err != nil {
		return "", fmt.Errorf("-k %s: %w", file, errors.Unwrap(err))
	}
	if !info.IsDir() {
		file = filepath.Dir(file)
	}
	return filepath.Abs(file)
}
