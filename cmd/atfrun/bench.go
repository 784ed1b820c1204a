package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/signals"
	"github.com/atfrun/atfrun/internal/setting"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/killtree/bench"
	"github.com/atfrun/atfrun/report"
)

type benchCmd struct {
	Args []string `arg:"" optional:"" name:"command" help:"After --, a command of your own to measure as a shape. With --compare, the files to read."`

	Strategy  []string `placeholder:"NAME" help:"The strategies and baselines to try; by default all that work here."`
	Shape     []string `placeholder:"NAME" help:"The shapes to try; by default all that can be grown here."`
	Size      []int    `placeholder:"N" help:"The numbers of processes in a tree."`
	Repeat    *int     `placeholder:"N" help:"Try each combination N times; by default as often as fits in 45 seconds, up to 10."`
	NoWarmup  bool     `help:"Leave out the unrecorded first trials."`
	Crowd     int      `placeholder:"N" help:"Keep N unrelated processes asleep meanwhile."`
	Leak      bool     `help:"Kill after the root has exited normally, not while it runs. With --grow, exit once the tree is grown and leave the rest running."`
	ReadyText string   `placeholder:"TEXT" help:"Your command is grown once it prints TEXT; by default, once its size holds still."`

	Killer      []string         `sep:"none" placeholder:"COMMAND" help:"Also score a killer of your own, which wraps {command} or is given {pid}. May be repeated."`
	KillerLimit setting.Duration `placeholder:"DURATION" help:"Count a killer's survivors if it is still running after this long; by default 5s."`

	Details   bool   `help:"Also print p95, spread and the ratio to killpg; in a comparison, also the rows that agree."`
	JSON      bool   `xor:"format" name:"json" help:"Print the results as JSON, which --compare reads."`
	Benchstat bool   `xor:"format" help:"Print the results for benchstat."`
	HTML      string `name:"html" placeholder:"FILE" help:"Also write the results as one HTML page, with plots."`
	colorFlag

	List    bool `xor:"mode" help:"List the shapes, strategies and baselines, and mark what cannot run here."`
	Compare bool `xor:"mode" help:"Run nothing; show one saved run, or several side by side."`

	Grow     string           `xor:"mode" placeholder:"SHAPE" help:"Measure nothing; become the root of one tree, for another killer to try."`
	Ready    string           `placeholder:"FILE" help:"With --grow, write the pids to FILE once the tree is grown."`
	Lifetime setting.Duration `placeholder:"DURATION" help:"With --grow, when the tree ends by itself; by default after a minute."`
}

func (*benchCmd) Help() string {
	return `Each trial grows a tree, kills it, and has an independent witness count the survivors. Only a kill that never left any is given a time. Lists are separated by commas. Survivors do not change the exit status; a bystander that died makes it 1.

Examples:
	atfrun bench
	atfrun bench --strategy killpg,walk,auto --shape wide,deep --size 10,100,1000 --html plots.html
	atfrun bench --shape wide --crowd 5000 --details
	atfrun bench --leak --strategy auto --crowd 20
	atfrun bench -- sh -c 'sleep 60 & setsid sleep 60 & wait'
	atfrun bench --killer 'timeout -k 1 {seconds} {command}' --killer 'kill -s KILL -- -{pid}' --strategy auto
	atfrun bench --json > here.json
	atfrun bench --compare here.json there.json
	timeout 1 atfrun bench --grow daemon --lifetime 5s`
}

func (c *benchCmd) Run() error {
	if err := c.checkFlags(); err != nil {
		return err
	}
	var err error
	switch {
	case c.List:
		err = c.list()
	case c.Compare:
		err = c.compare()
	case c.Grow != "":
		err = c.grow()
	default:
		err = c.measure()
	}
	if _, ok := errors.AsType[*bench.OptionError](err); ok {
		return exit.Usage.With(err)
	}
	return err
}

// checkFlags refuses the flags that the chosen mode would ignore.
func (c *benchCmd) checkFlags() error {
	growing := c.Grow != ""
	choosing := len(c.Strategy)+len(c.Shape)+len(c.Killer) > 0 || c.KillerLimit != 0 ||
		c.Repeat != nil || c.NoWarmup || c.Crowd != 0 || c.ReadyText != ""
	switch {
	case !growing && (c.Ready != "" || c.Lifetime != 0):
		return exit.Usagef("--ready and --lifetime go with --grow")
	case (growing || c.List || c.Compare) && choosing, (c.List || c.Compare) && (len(c.Size) > 0 || c.Leak):
		return exit.Usagef("--grow, --list and --compare measure nothing, so there is nothing to choose")
	case (growing || c.List) && (len(c.Args) > 0 || c.JSON || c.Benchstat || c.HTML != "" || c.Details):
		return exit.Usagef("--grow and --list take no arguments and have no results to format")
	case growing && len(c.Size) > 1:
		return exit.Usagef("--grow takes one size")
	case c.Compare && len(c.Args) == 0:
		return exit.Usagef(`--compare needs files that "atfrun bench --json" wrote`)
	case c.Compare && len(c.Args) > 1 && (c.JSON || c.Benchstat):
		return exit.Usagef("--json and --benchstat show one run, not a comparison")
	case c.Repeat != nil && *c.Repeat < 1:
		return exit.Usagef("--repeat %d: want at least 1", *c.Repeat)
	}
	return nil
}

func (*benchCmd) list() error {
	var text strings.Builder
	row := func(name, summary string, unavailable error) {
		fmt.Fprintf(&text, "  %-17s %s\n", name, summary)
		if unavailable != nil {
			fmt.Fprintf(&text, "%20scannot run here: %s\n", "", report.Printable(unavailable.Error()))
		}
	}
	text.WriteString("Shapes:\n")
	for _, s := range bench.Shapes() {
		row(s.Name, s.Summary, s.Unavailable)
	}
	text.WriteString("\nStrategies:\n")
	for _, s := range killtree.Strategies() {
		how, _ := s.Describe()
		row(s.String(), how, s.Check())
	}
	text.WriteString("\nBaselines:\n")
	for _, b := range bench.Baselines() {
		row(b.Name, b.Summary, nil)
	}
	return writeStdout(text.String())
}

func (c *benchCmd) grow() error {
	opts := bench.GrowOptions{Leak: c.Leak, ReadyFile: c.Ready, Lifetime: c.Lifetime.Get()}
	if len(c.Size) > 0 {
		opts.Size = c.Size[0]
	}
	return bench.Grow(c.Grow, opts)
}

func (c *benchCmd) compare() error {
	var reports bench.Comparison
	for _, path := range c.Args {
		r, err := bench.Load(path)
		if err != nil {
			return err
		}
		reports = append(reports, r)
	}
	if len(reports) == 1 {
		return c.show(reports[0])
	}
	return errors.Join(reports.WriteText(os.Stdout, c.textOptions()), savePage(c.HTML, reports.WriteHTML))
}

func (c *benchCmd) measure() error {
	progress := benchProgress{live: isTerminal(os.Stderr)}
	opts := bench.Options{
		Strategies: c.Strategy, Shapes: c.Shape, Sizes: c.Size, NoWarmup: c.NoWarmup, Crowd: c.Crowd,
		Leak: c.Leak, Command: c.Args, ReadyText: c.ReadyText, KillerLimit: c.KillerLimit.Get(), Progress: progress.show,
	}
	for _, text := range c.Killer {
		words, err := setting.Words(text)
		if err != nil {
			return exit.Usagef("--killer: %v", err)
		}
		opts.Killers = append(opts.Killers, words)
	}
	if c.Repeat != nil {
		opts.Repetitions = *c.Repeat
	}
	ctx, watcher := signals.Watch(context.Background())
	defer watcher.Stop()
	r, err := bench.Run(ctx, opts)
	progress.draw("")
	if r != nil {
		err = errors.Join(err, c.show(r))
	}
	if sig, interrupted := watcher.Interrupted(); interrupted {
		return exit.Signal(sig)
	}
	if err == nil && r.Harmed > 0 {
		return exit.Bad
	}
	return err
}

// show writes both outputs even if one fails, since a run is slow to repeat.
func (c *benchCmd) show(r *bench.Report) error {
	var err error
	switch {
	case c.JSON:
		err = r.WriteJSON(os.Stdout)
	case c.Benchstat:
		err = r.WriteBenchstat(os.Stdout)
	default:
		err = r.WriteText(os.Stdout, c.textOptions())
	}
	return errors.Join(err, savePage(c.HTML, r.WriteHTML))
}

func (c *benchCmd) textOptions() bench.TextOptions {
	return bench.TextOptions{Color: c.enabled(os.Stdout), Details: c.Details}
}

// benchProgress keeps one line up to date on a terminal, and elsewhere prints a line
// now and then. Both happen seldom enough not to disturb the timings.
type benchProgress struct {
	live  bool
	shown time.Time
	width int
}

func (b *benchProgress) show(p bench.Progress) {
	round := fmt.Sprintf("round %d of %d", p.Round, p.Rounds)
	if p.Round == 0 {
		round = "warm-up"
	}
	switch since := time.Since(b.shown); {
	case b.live && since > 100*time.Millisecond:
		b.draw(fmt.Sprintf("%s, trial %d of %d: %s, %s of %d", round, p.Trial, p.Trials, p.Strategy, p.Shape, p.Size))
	case !b.live && b.shown.IsZero(): // a short run prints nothing
	case !b.live && since > 5*time.Second:
		fmt.Fprintf(os.Stderr, "%s, trial %d of %d\n", round, p.Trial, p.Trials)
	default:
		return
	}
	b.shown = time.Now()
}

func (b *benchProgress) draw(line string) {
	if b.live {
		fmt.Fprintf(os.Stderr, "\r%-*s\r", b.width, line)
		b.width = len(line)
	}
}
