package treewatch

import (
	"context"
	"sync"
	"time"
)

// A Clock tells the time that counts against deadlines, which stands still
// while the run is paused. The zero value is running.
type Clock struct {
	// gate is held for writing throughout a pause, and for reading by a step
	// that a pause must not interrupt: a command started after the others were
	// stopped would run on, and the search for leaks would take a paused process
	// for one that is not exiting.
	gate sync.RWMutex
	// pauseResume keeps calls of Pause and Resume from overlapping.
	pauseResume sync.Mutex

	mu sync.Mutex
	// pausedAt is zero while the clock runs.
	pausedAt    time.Time
	totalPaused time.Duration
}

// Now returns the time of day, less all the pauses so far.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pausedAt.IsZero() {
		return time.Now().Add(-c.totalPaused)
	}
	return c.pausedAt.Add(-c.totalPaused)
}

// Pause stops the clock and then calls stopCases, unless it is stopped already.
func (c *Clock) Pause(stopCases func()) {
	c.pauseResume.Lock()
	defer c.pauseResume.Unlock()
	if !c.pausedAt.IsZero() {
		return
	}
	c.gate.Lock()
	c.mu.Lock()
	c.pausedAt = time.Now()
	c.mu.Unlock()
	stopCases()
}

// Resume calls continueCases and then starts the clock, if it is stopped.
func (c *Clock) Resume(continueCases func()) {
	c.pauseResume.Lock()
	defer c.pauseResume.Unlock()
	if c.pausedAt.IsZero() {
		return
	}
	continueCases()
	c.mu.Lock()
	c.totalPaused += time.Since(c.pausedAt)
	c.pausedAt = time.Time{}
	c.mu.Unlock()
	c.gate.Unlock()
}

// BlockPause waits for any pause to end, and blocks the next until release is called.
func (c *Clock) BlockPause() (release func()) {
	c.gate.RLock()
	return c.gate.RUnlock
}

// WithTimeout is [context.WithTimeout] with the time measured by this clock.
func (c *Clock) WithTimeout(parent context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	began := c.Now()
	go func() {
		defer cancel()
		Watch{Done: ctx.Done(), Limit: limit}.Wait(c, began)
	}()
	return ctx, cancel
}
