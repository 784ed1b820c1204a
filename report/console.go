package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// ConsoleOptions say how a [Console] shows a run.
type ConsoleOptions struct {
	// Color turns colour on. Checking NO_COLOR and the like is up to the caller.
	Color bool
	// StoredIn is the run's directory, for the summary to name.
	StoredIn string
	// Warnings receives warnings and notices. If it is nil they go to the console's writer.
	Warnings io.Writer
	// Bare shows only results, in kyua's form, and their details, with no captured
	// output and no summary. It is for a case whose output is being shown live.
	Bare bool
	// Stored is for a run that is being replayed: there is no status to show.
	Stored bool
	// Hint is asked once, for the summary of a complete run. It gives a line to show there, or "".
	Hint fmt.Stringer
}

// A Console is the [Sink] that people watch. Each result is shown at once, a bad one with its
// details and output, and Close adds a summary. On a terminal the last lines show what is
// running; anywhere else each result is one line, as in kyua, with its details indented below it.
//
// Its methods may be called from any goroutine.
type Console struct {
	options ConsoleOptions
	colours palette
	// aligned selects the terminal's layout.
	aligned bool

	mu      sync.Mutex
	out     io.Writer
	pending bytes.Buffer
	status  *status // nil unless it is live
	err     error   // the first write error
	closed  bool

	started      model.RunStarted
	tally        Tally
	planned      bool
	repeats      bool
	unmatched    []string
	running      map[caseRound]model.Attempt
	summaryLists summaryLists
}

// A queuedFile is a writer that queues what it is given for a file.
type queuedFile interface {
	File() *os.File
	Busy() bool
}

// NewConsole returns a console that writes to out, and waits for each write.
//
// To keep a run from waiting for a terminal, give it a writer that queues. If that has
// the methods File() *os.File and Busy() bool, the console lays its output out for that
// file, and does not refresh the status while earlier output is still queued.
func NewConsole(out io.Writer, options ConsoleOptions) *Console {
	file, _ := out.(*os.File)
	if queued, ok := out.(queuedFile); ok {
		file = queued.File()
	}
	var screen screen
	if file != nil && ObeysEscapes(file) {
		screen = terminal{file}
	}
	return newConsole(out, options, screen)
}

// ObeysEscapes reports whether file is a terminal that acts on escape sequences,
// such as those for colour. On Windows it first enables them for the console.
//
// Deprecated: It exists only for the atfrun command. [NewConsole] makes this
// check itself; to choose [ConsoleOptions.Color], use [term.IsTerminal].
func ObeysEscapes(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && enableEscapes(file)
}

func newConsole(out io.Writer, options ConsoleOptions, screen screen) *Console {
	c := &Console{
		options: options,
		colours: palette(options.Color),
		aligned: screen != nil && !options.Bare,
		out:     out,
		running: make(map[caseRound]model.Attempt),
	}
	if c.aligned && !options.Stored {
		c.status = &status{screen: screen, stop: make(chan struct{})}
		go c.refresh(c.status.stop)
	}
	return c
}

// Event implements [Sink].
func (c *Console) Event(event model.Event) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tally.record(event)
	switch event := event.(type) {
	case *model.RunStarted:
		c.started = *event
	case *model.RunPlanned:
		c.planned, c.repeats = true, event.Rounds != 1
		c.unmatched = distinct(event.Unmatched)
		c.showPlan(event)
	case *model.CaseStarted:
		c.running[caseRoundOf(event.Attempt)] = event.Attempt
	case *model.CaseSlow:
		c.showSlow(event)
	case *model.CaseFinished:
		delete(c.running, caseRoundOf(event.Attempt))
		c.summaryLists.add(&event.Result)
		c.showResult(&event.Result)
	case *model.FixtureStarted:
		c.showFixtureStart(event)
	case *model.FixtureFinished:
		c.showFixtureEnd(event)
	case *model.Warning:
		c.printNotice(c.colours.paint(caution, "warning:") + " " + text.Line(event.Text))
	}
	if c.pending.Len() > 0 {
		c.flush()
	}
	return c.err
}

// Notice shows a line of the caller's own without disturbing the status.
func (c *Console) Notice(message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.printNotice(c.colours.paint(caution, text.Line(message)))
	c.flush()
}

// Suspend takes the status off the terminal until [Console.Resume]. Call it
// before the process stops, or lets anything else write there.
func (c *Console) Suspend() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.status != nil && !c.status.hidden {
		c.status.hidden, c.status.hiddenAt = true, time.Now()
		c.flush()
	}
}

// Resume undoes [Console.Suspend]. It assumes that the running cases were paused
// too, and leaves the pause out of the times that it shows for them.
func (c *Console) Resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.status == nil || !c.status.hidden {
		return
	}
	for key, attempt := range c.running {
		attempt.Start = attempt.Start.Add(min(time.Since(c.status.hiddenAt), time.Since(attempt.Start)))
		c.running[key] = attempt
	}
	c.status.hidden = false
	c.flush()
}

// Close implements [Sink]. It shows the summary.
func (c *Console) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil
	}
	c.closed = true
	if !c.options.Bare {
		c.showSummary()
	}
	if c.status != nil {
		c.status.hidden = true
		close(c.status.stop)
	}
	c.flush()
	c.status = nil
	return c.err
}

// flush writes the pending output and redraws the status below it, in a single
// write so that nothing flickers.
func (c *Console) flush() {
	output := c.pending.Bytes()
	if c.status != nil {
		output = c.status.frame(output, c.statusLines)
	}
	if len(output) > 0 && c.err == nil {
		_, c.err = c.out.Write(output)
	}
	c.pending.Reset()
}

func (c *Console) println(s string) {
	c.pending.WriteString(s)
	c.pending.WriteByte('\n')
}

// printNotice shows a warning or notice, on options.Warnings if that is set.
func (c *Console) printNotice(message string) {
	if c.options.Warnings == nil {
		c.println(message)
		return
	}
	if c.status != nil && c.err == nil {
		_, c.err = io.WriteString(c.out, c.status.erase())
	}
	fmt.Fprintln(c.options.Warnings, message)
}

// elapsed is how long the run took, as far as the console knows.
func (c *Console) elapsed() time.Duration {
	if c.started.Time.IsZero() {
		return 0
	}
	end := cmp.Or(c.tally.finished, &model.RunFinished{Time: time.Now()})
	return max(end.Time.Sub(c.started.Time), 0)
}
