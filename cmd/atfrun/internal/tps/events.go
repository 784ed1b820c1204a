package tps

import (
	"errors"
	"io"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report"
)

const (
	// keptAtEachEnd is how much of the head, and of the tail, of a case's output is stored,
	// as for a case that atfrun runs.
	keptAtEachEnd = 512 << 10
	// maxEnvironment bounds the bytes of the variables that are stored.
	maxEnvironment = 128 << 10
)

// Store reads a stream into the journal, and does not close it. A stream that is cut off or
// damaged is stored as an aborted run. An input with no stream in it is an error.
func Store(in io.Reader, journal *report.Journal) error {
	c := &converter{journal: journal, started: model.RunStarted{Jobs: 1}, plan: model.RunPlanned{Rounds: 1}}
	diagnosis := Read(in, c.add)
	if !diagnosis.HasHeader {
		return errors.Join(diagnosis.Problems...)
	}
	// The stream does not name its cases ahead, but a journal may have its plan anywhere.
	c.send(&c.plan)
	finished := &model.RunFinished{Time: c.latest, Ending: model.Completed}
	if len(diagnosis.Problems) > 0 {
		finished.Ending, finished.Reason = model.Aborted, diagnosis.String()
	}
	// If a case was running, the last lines are already in its result.
	if !diagnosis.IsInCase {
		for _, line := range diagnosis.LastLines {
			c.send(&model.Warning{Text: "after the last record: " + line})
		}
	}
	c.send(finished)
	return c.err
}

// A converter turns records into events.
type converter struct {
	journal *report.Journal
	err     error

	started         model.RunStarted
	hasStarted      bool
	environmentSize int
	plan            model.RunPlanned
	latest          time.Time

	program        Record
	attempt        model.Attempt
	stdout, stderr keptOutput
}

func (c *converter) send(event model.Event) {
	if !c.hasStarted {
		c.hasStarted = true
		c.send(&c.started)
	}
	if c.err == nil {
		c.err = c.journal.Event(event)
	}
}

func (c *converter) add(r Record) {
	if r.Time.After(c.latest) {
		c.latest = r.Time
	}
	switch r.Kind {
	case Info:
		c.addInfo(r.Name, r.Text)
	case ProgramStart:
		if c.program = r; c.started.Time.IsZero() {
			c.started.Time = r.Time
		}
	case CaseStart:
		c.start(r.Name, r.Time)
	case Stdout:
		c.stdout.add(r)
	case Stderr:
		c.stderr.add(r)
	case CaseEnd:
		c.finish(r)
	case ProgramEnd:
		if r.Reason != "" && !r.IsSynthetic {
			c.start(model.ListingCase, c.program.Time)
			c.finish(r)
		}
	default:
	}
}

func (c *converter) addInfo(key, value string) {
	started := &c.started
	fields := map[string]*string{
		"tests.root": &started.Root, "uname.sysname": &started.Host.System, "uname.nodename": &started.Host.Name,
		"uname.release": &started.Host.Release, "uname.version": &started.Host.Version, "uname.machine": &started.Host.Machine,
	}
	if field := fields[key]; field != nil {
		*field = value
	} else if key == "env" {
		if c.environmentSize += len(value) + 1; c.environmentSize <= maxEnvironment {
			started.Environment = append(started.Environment, value)
		}
	}
}

func (c *converter) start(name string, at time.Time) {
	c.attempt = model.Attempt{Case: model.CaseID{Program: c.program.Name, Name: name}, Round: 1, Try: 1, Start: at}
	c.stdout, c.stderr, c.plan.Cases = keptOutput{}, keptOutput{}, append(c.plan.Cases, c.attempt.Case)
	c.send(&model.CaseStarted{Attempt: c.attempt})
}

func (c *converter) finish(r Record) {
	c.send(&model.CaseFinished{Result: model.Result{
		Attempt: c.attempt, Outcome: r.Outcome, Duration: r.Duration, Occupied: r.Duration,
		Stdout: c.stdout.trimmed(), Stderr: c.stderr.trimmed(),
	}})
}

// A keptOutput keeps the two ends of a stream.
type keptOutput model.Output

func (o *keptOutput) add(r Record) {
	text := r.Text
	if !r.Continues {
		text += "\n"
	}
	room := min(keptAtEachEnd-len(o.Head), len(text))
	o.Head, o.Tail = append(o.Head, text[:room]...), append(o.Tail, text[room:]...)
	if len(o.Tail) > 2*keptAtEachEnd {
		o.trimmed()
	}
}

func (o *keptOutput) trimmed() model.Output {
	if excess := len(o.Tail) - keptAtEachEnd; excess > 0 {
		o.Omitted, o.Tail = o.Omitted+int64(excess), append(o.Tail[:0], o.Tail[excess:]...)
	}
	return model.Output(*o)
}
