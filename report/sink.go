package report

import (
	"errors"

	"github.com/atfrun/atfrun/atf/model"
)

// A Sink takes the events of one run, in order, from one goroutine at a time.
type Sink interface {
	// Event must not change the event.
	Event(model.Event) error
	// Close ends the sink's output, which reads as incomplete unless
	// [model.RunFinished] came first. It does not close a writer that the
	// sink was given, and a second call does nothing.
	Close() error
}

// Tee returns a sink that passes each event to all of sinks. A sink that fails gets
// no more events but is still closed, and the others go on. So the journal is still
// finished if stdout is closed, and the console still works if the disk is full.
func Tee(sinks ...Sink) Sink {
	return &tee{sinks: sinks, failed: make([]bool, len(sinks))}
}

type tee struct {
	sinks  []Sink
	failed []bool
}

func (t *tee) Event(event model.Event) error {
	var all error
	for i, sink := range t.sinks {
		if t.failed[i] {
			continue
		}
		if err := sink.Event(event); err != nil {
			t.failed[i], all = true, errors.Join(all, err)
		}
	}
	return all
}

func (t *tee) Close() error {
	var all error
	for i, sink := range t.sinks {
		if err := sink.Close(); err != nil && !t.failed[i] {
			all = errors.Join(all, err)
		}
	}
	return all
}
