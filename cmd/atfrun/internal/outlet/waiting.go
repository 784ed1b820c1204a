package outlet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// After Hurry, a reader may take nothing for 2 s, and be waited for 10 s in all. Time
// is counted in ticks, so that none passes while this process is stopped.
const (
	tick            = 100 * time.Millisecond
	maxStalledTicks = 20
	maxWaitedTicks  = 100
)

// ErrUnread is the error of an outlet whose reader was given up on.
var ErrUnread = errors.New("its reader did not take the rest in time")

// A group is the outlets of a process.
type group struct {
	mu       sync.Mutex
	changed  sync.Cond
	queues   []*queue
	queueing bool
	hurried  sync.Once
}

var process = sync.OnceValue(newGroup)

func newGroup() *group {
	g := &group{}
	g.changed.L = &g.mu
	return g
}

// Queue makes every write return at once, until stop is called. Whatever goes on
// making output must call [WaitForRoom], and the outlets must be flushed in the end.
func Queue() (stop func()) {
	process().setQueueing(true)
	return func() { process().setQueueing(false) }
}

func (g *group) setQueueing(on bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.queueing = on
}

// WaitForRoom waits while any reader is far behind, or until ctx ends.
func WaitForRoom(ctx context.Context) { process().waitForRoom(ctx) }

func (g *group) waitForRoom(ctx context.Context) {
	g.mu.Lock()
	defer g.mu.Unlock()
	isFull := func() bool { return slices.ContainsFunc(g.queues, func(q *queue) bool { return !q.hasRoom() }) }
	if !isFull() {
		return
	}
	defer context.AfterFunc(ctx, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.changed.Broadcast()
	})()
	for ctx.Err() == nil && isFull() {
		g.changed.Wait()
	}
}

// Hurry bounds every wait for a reader from now on, for a process that has been told
// to end. What a reader does not take in time is dropped, with [ErrUnread].
func Hurry() { process().hurry() }

// HurryAfter calls [Hurry] once limit has passed. A limit of 0 is none.
func HurryAfter(limit time.Duration) {
	if limit > 0 {
		time.AfterFunc(limit, Hurry)
	}
}

func (g *group) hurry() {
	g.hurried.Do(func() {
		go func() {
			for {
				time.Sleep(tick)
				g.countTick()
			}
		}()
	})
}

func (g *group) countTick() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, q := range g.queues {
		if q.waiters == 0 || q.isIdle() {
			continue
		}
		q.stalledTicks++
		q.waitedTicks++
		if q.stalledTicks > maxStalledTicks || q.waitedTicks > maxWaitedTicks {
			q.abandoned = true
			for _, t := range q.tasks {
				t.outlet.failAsUnread()
			}
			g.changed.Broadcast()
		}
	}
}

func (o *Outlet) failAsUnread() {
	o.fail(fmt.Errorf("the output to %s is cut short: %w", o.name, ErrUnread))
}
