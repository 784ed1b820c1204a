package treewatch

import (
	"time"

	"github.com/atfrun/atfrun/killtree"
)

// A tree is busy if it uses busyCPU within busyWindow. That is more than a loop that
// polls with sleep takes, or the timers of a language's runtime.
const (
	busyCPU    = 50 * time.Millisecond
	busyWindow = time.Second
)

// An idleWatch tells from samples when a tree has been idle for too long.
type idleWatch struct {
	limit time.Duration
	// lastBusy is zero until the first sample.
	lastBusy time.Time
	// windowStart and windowCPU are those of the sample that processor time is counted from.
	windowStart time.Time
	windowCPU   time.Duration
	printed     int64
	wasRunning  bool
}

// add takes a sample, and reports whether the tree has been idle for the limit.
func (w *idleWatch) add(now time.Time, usage killtree.Usage, printed int64) bool {
	// On a loaded machine, a process that wants a processor may get next to none.
	starved := usage.Running && w.wasRunning
	busy := w.lastBusy.IsZero() || printed != w.printed || usage.CPU-w.windowCPU >= busyCPU || starved
	if busy {
		w.lastBusy = now
	}
	if busy || now.Sub(w.windowStart) >= busyWindow {
		w.windowStart, w.windowCPU = now, usage.CPU
	}
	w.printed, w.wasRunning = printed, usage.Running
	return !usage.Running && now.Sub(w.lastBusy) >= w.limit
}
