package treewatch

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/atfrun/atfrun/killtree"
)

// A modelTree has the usage that a function gives for its age.
type modelTree struct {
	Tree
	began time.Time
	usage func(age time.Duration) killtree.Usage
}

func (m modelTree) Usage() (killtree.Usage, error) { return m.usage(time.Since(m.began)), nil }

func TestMeter(t *testing.T) {
	const idle, exit = 5 * time.Second, time.Minute
	busyUntil := func(end time.Duration, percent time.Duration) func(time.Duration) killtree.Usage {
		return func(age time.Duration) killtree.Usage { return killtree.Usage{CPU: min(age, end) * percent / 100} }
	}
	for name, c := range map[string]struct {
		usage        func(age time.Duration) killtree.Usage
		printsUntil  time.Duration
		stop, passed StopReason
		after        time.Duration
	}{
		"asleep":              {busyUntil(0, 0), 0, Idle, Idle, idle},
		"polling":             {busyUntil(exit, 2), 0, Idle, Idle, idle},
		"silent and busy":     {busyUntil(exit, 10), 0, Exited, Exited, exit},
		"busy and then stuck": {busyUntil(20*time.Second, 100), 0, Idle, Idle, 20*time.Second + idle},
		"asleep but printing": {busyUntil(0, 0), 30 * time.Second, Idle, Idle, 30*time.Second + idle},
		"starved": {
			func(time.Duration) killtree.Usage { return killtree.Usage{Running: true} }, 0, Exited, Exited, exit,
		},
		"over its memory": {
			func(age time.Duration) killtree.Usage { return killtree.Usage{OverMemory: age >= time.Second} }, 0, TooMuchMemory, TooMuchMemory, time.Second,
		},
		"refused a process, and so exited": {
			func(age time.Duration) killtree.Usage {
				return killtree.Usage{Running: true, OverProcesses: age > exit}
			}, 0, Exited, TooManyProcesses, exit,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				meter := Meter{
					Tree: modelTree{began: began, usage: c.usage}, Limits: Limits{Limits: killtree.Limits{Memory: 1, Processes: 1}, Idle: idle},
					Printed: func() int64 { return int64(min(time.Since(began), c.printsUntil)) },
				}
				stop, passed, elapsed := meter.Wait(Watch{Done: closedAfter(t, exit+time.Millisecond)}, new(Clock), began)
				if stop != c.stop || passed != c.passed || elapsed < c.after || elapsed > c.after+minSamplePause {
					t.Errorf("got %v and %v after %v, want %v and %v after %v", stop, passed, elapsed, c.stop, c.passed, c.after)
				}
			})
		})
	}
}

func TestAStuckSampleDoesNotHoldUpTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, unstuck := time.Now(), make(chan struct{})
		defer close(unstuck)
		tree := modelTree{usage: func(time.Duration) killtree.Usage {
			<-unstuck
			return killtree.Usage{}
		}}
		meter := Meter{Tree: tree, Limits: Limits{Limits: killtree.Limits{Memory: 1}}}
		if stop, _, elapsed := meter.Wait(Watch{Limit: time.Second}, new(Clock), began); stop != Deadline || elapsed != time.Second {
			t.Errorf("got %v after %v", stop, elapsed)
		}
	})
}
