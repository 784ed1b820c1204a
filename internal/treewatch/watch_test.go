package treewatch

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestWatch(t *testing.T) {
	const never = 24 * time.Hour
	for name, c := range map[string]struct {
		limit, exit, interrupt, overflow time.Duration
		want                             StopReason
		elapsed                          time.Duration
	}{
		"exit":                 {time.Minute, time.Second, never, never, Exited, time.Second},
		"deadline, on the dot": {1234 * time.Millisecond, never, never, never, Deadline, 1234 * time.Millisecond},
		"no limit":             {0, time.Hour, never, never, Exited, time.Hour},
		"interrupt":            {time.Minute, never, 250 * time.Millisecond, never, Interrupt, 250 * time.Millisecond},
		"too much output":      {time.Minute, never, never, 950 * time.Millisecond, TooMuchOutput, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				v := Watch{
					Done: closedAfter(t, c.exit), Interrupt: closedAfter(t, c.interrupt), Limit: c.limit,
					HasTooMuchOutput: func() bool { return time.Since(began) > c.overflow },
				}
				if got, elapsed := v.Wait(new(Clock), began); got != c.want || elapsed != c.elapsed {
					t.Errorf("got %v after %v, want %v after %v", got, elapsed, c.want, c.elapsed)
				}
			})
		})
	}
}

func closedAfter(t *testing.T, d time.Duration) <-chan struct{} {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx.Done()
}

func TestPauseCountsAgainstNoDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c Clock
		var calls []string
		var notices []time.Duration
		go func() {
			time.Sleep(time.Second)
			c.Resume(func() { calls = append(calls, "resumed while running") })
			c.Pause(func() { calls = append(calls, "paused") })
			c.Pause(func() { calls = append(calls, "paused twice") })
			time.Sleep(time.Minute)
			c.Resume(func() { calls = append(calls, "resumed") })
		}()
		began := time.Now()
		got, elapsed := Watch{
			Limit: 10 * time.Second, HasTooMuchOutput: func() bool { return false },
			SlowAfter: 2 * time.Second, Slow: func(elapsed time.Duration) { notices = append(notices, elapsed/time.Second) },
		}.Wait(&c, began)
		if got != Deadline || elapsed != 10*time.Second || time.Since(began) != 70*time.Second {
			t.Errorf("got %v after %v, of %v in all", got, elapsed, time.Since(began))
		}
		if !slices.Equal(calls, []string{"paused", "resumed"}) || !slices.Equal(notices, []time.Duration{2, 4, 8}) {
			t.Errorf("calls %q, notices at %d s", calls, notices)
		}
	})
}

func TestPauseCountsAgainstNoGrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c Clock
		began := time.Now()
		ctx, cancel := c.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		c.Pause(func() {})
		time.AfterFunc(time.Minute, func() { c.Resume(func() {}) })
		if <-ctx.Done(); time.Since(began) != 70*time.Second {
			t.Errorf("it ended after %v", time.Since(began))
		}
	})
}
