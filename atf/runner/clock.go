package runner

import (
	"context"
	"sync"
	"time"
)

// A clock tells the time that counts against deadlines, which stands still
// while the run is paused.
type clock struct {
	// gate is held for writing throughout a pause, and for reading by a step
	// that a pause must not cut in two: a command started after the others were
	// stopped would run on, and a leak census would mistake stopped for stuck.
	gate sync.RWMutex
	// switching orders pause and resume.
	switching sync.Mutex

	mu sync.Mutex
	// pausedAt is zero while the clock runs.
	pausedAt time.Time
	lost     time.Duration
}

func (c *clock) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pausedAt.IsZero() {
		return time.Now().Add(-c.lost)
	}
	return c.pausedAt.Add(-c.lost)
}

// pause stops the clock and then calls stopCases, unless it is stopped already.
func (c *clock) pause(stopCases func()) {
	c.switching.Lock()
	defer c.switching.Unlock()
	if !c.pausedAt.IsZero() {
		return
	}
	c.gate.Lock()
	c.mu.Lock()
	c.pausedAt = time.Now()
	c.mu.Unlock()
	stopCases()
}

// resume calls continueCases and then starts the clock, if it is stopped.
func (c *clock) resume(continueCases func()) {
	c.switching.Lock()
	defer c.switching.Unlock()
	if c.pausedAt.IsZero() {
		return
	}
	continueCases()
	c.mu.Lock()
	c.lost += time.Since(c.pausedAt)
	c.pausedAt = time.Time{}
	c.mu.Unlock()
	c.gate.Unlock()
}

// unpaused waits for any pause to end, and holds off the next until release.
func (c *clock) unpaused() (release func()) {
	c.gate.RLock()
	return c.gate.RUnlock
}

// withTimeout is [context.WithTimeout] by this clock.
func (c *clock) withTimeout(parent context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	began := c.now()
	go func() {
		defer cancel()
		vigil{done: ctx.Done(), limit: limit, overflowing: func() bool { return false }}.keep(c, began)
	}()
	return ctx, cancel
}

// A cut is why a command was not left to finish.
type cut uint8

const (
	notCut cut = iota
	cutByDeadline
	cutByInterrupt
	cutByOutput
)

// checkInterval is how often a running command's output is measured.
const checkInterval = 100 * time.Millisecond

// A vigil is the wait for one command.
type vigil struct {
	done, interrupt <-chan struct{}
	// limit is 0 for none.
	limit time.Duration
	// overflowing is asked at every check.
	overflowing func() bool
	// slow is called at slowAfter, and again each time that much has doubled.
	slowAfter time.Duration
	slow      func(elapsed time.Duration)
}

// keep waits, and returns what ended the wait and how long it was.
func (v vigil) keep(c *clock, began time.Time) (cut, time.Duration) {
	for ending := notCut; ; {
		elapsed := c.now().Sub(began)
		select {
		case <-v.done: // an exit that is known outranks whatever else is due
			return notCut, elapsed
		default:
		}
		wait := checkInterval
		if v.limit > 0 {
			wait = min(wait, v.limit-elapsed)
		}
		if ending != notCut {
			return ending, elapsed
		} else if wait <= 0 {
			return cutByDeadline, elapsed
		}
		if v.slowAfter > 0 && elapsed >= v.slowAfter {
			v.slow(elapsed)
			v.slowAfter = 2 * elapsed
		}
		select {
		case <-v.done:
		case <-v.interrupt:
			ending = cutByInterrupt
		case <-time.After(wait):
			if v.overflowing() {
				ending = cutByOutput
			}
		}
	}
}
