// Package treewatch is the sequence that "atfrun test" and "atfrun exec" share:
// wait for a command under a deadline, note its leaks, and end its tree.
package treewatch

import "time"

// A StopReason is why the wait for a command ended.
type StopReason uint8

// After any StopReason but Exited, the command still runs.
const (
	Exited StopReason = iota
	Deadline
	Interrupt
	TooMuchOutput
	// The rest come from a [Meter].
	Idle
	TooMuchMemory
	TooManyProcesses
)

// checkInterval is how often a running command's output is measured.
const checkInterval = 100 * time.Millisecond

// A Watch says what ends the wait for one command.
type Watch struct {
	// Done is closed when the command has exited.
	Done      <-chan struct{}
	Interrupt <-chan struct{}
	// Limit is 0 for none.
	Limit time.Duration
	// HasTooMuchOutput, if not nil, is asked regularly whether the output is past its limit.
	HasTooMuchOutput func() bool
	// metered gives the reason if a [Meter] finds one.
	metered <-chan StopReason
	// Slow is called after SlowAfter, and again each time the wait has doubled.
	SlowAfter time.Duration
	Slow      func(elapsed time.Duration)
}

// Wait returns what ended the wait, and how long after began that was.
func (w Watch) Wait(clock *Clock, began time.Time) (StopReason, time.Duration) {
	var (
		stop    StopReason
		stopped bool
	)
	for {
		elapsed := clock.Now().Sub(began)
		select {
		case <-w.Done: // an exit takes priority over every other reason to stop
			return Exited, elapsed
		default:
		}
		if stopped {
			return stop, elapsed
		}
		if w.Limit > 0 && elapsed >= w.Limit {
			return Deadline, elapsed
		}
		if w.SlowAfter > 0 && elapsed >= w.SlowAfter {
			w.Slow(elapsed)
			w.SlowAfter = 2 * elapsed
		}
		select {
		case <-w.Done:
		case <-w.Interrupt:
			stop, stopped = Interrupt, true
		case stop = <-w.metered:
			stopped = true
		case <-w.nextCheck(elapsed):
			stop, stopped = TooMuchOutput, w.HasTooMuchOutput != nil && w.HasTooMuchOutput()
		}
	}
}

// nextCheck returns nil if nothing depends on the time.
func (w Watch) nextCheck(elapsed time.Duration) <-chan time.Time {
	polls := w.HasTooMuchOutput != nil || w.SlowAfter > 0
	switch left := w.Limit - elapsed; {
	case w.Limit > 0 && (!polls || left < checkInterval):
		return time.After(left)
	case polls:
		return time.After(checkInterval)
	}
	return nil
}
