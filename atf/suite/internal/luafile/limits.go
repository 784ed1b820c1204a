package luafile

import (
	"context"
	"fmt"
	"runtime"
	"time"
)

const (
	// tick is how often time and memory are checked.
	tick = 5 * time.Millisecond
	// stopGrace is how long to wait for a stopped evaluation to report its line.
	stopGrace = 100 * time.Millisecond
)

// evaluate runs a request within the limits of time and memory. An evaluation
// that is stuck inside one instruction keeps running after evaluate returns,
// until the process exits.
func evaluate(ctx context.Context, req request) (Result, error) {
	type outcome struct {
		result Result
		err    error
	}
	e := newEvaluation(req)
	done := make(chan outcome, 1)
	heapBefore := heapSize()
	go func() {
		result, err := e.run(req)
		done <- outcome{result, err}
	}()

	// Counting ticks leaves out time that the process spends suspended, as by Ctrl-Z.
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var stopReason string
	for ticks := int64(0); stopReason == ""; ticks++ {
		select {
		case finished := <-done:
			return finished.result, finished.err
		case <-ctx.Done():
			e.stopReason.Store(new("cancelled"))
			return Result{}, ctx.Err()
		case <-ticker.C:
		}
		if heapSize() > heapBefore+maxMemory {
			stopReason = fmt.Sprintf("needs more than %d MiB of memory; does a table grow without end?", maxMemory>>20)
		} else if ticks > int64(maxSeconds*time.Second/tick)+e.extraTicks.Load() {
			stopReason = fmt.Sprintf("still running after %d seconds; does a loop never end?", maxSeconds)
		}
	}

	e.stopReason.Store(&stopReason)
	select {
	case finished := <-done:
		return finished.result, finished.err
	case <-time.After(stopGrace):
		return Result{}, fmt.Errorf("%s: %s", *e.currentPath.Load(), stopReason)
	}
}

// heapSize avoids runtime/metrics, whose initialisation would slow every start of the program.
func heapSize() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// extendDeadline allows more time for a file of size bytes, so that no suite is refused for being large.
func (e *evaluation) extendDeadline(size int) { e.extraTicks.Add(1 + int64(size)/1024) }

// abort ends the whole evaluation from within a Go function that Lua called.
func (e *evaluation) abort(format string, args ...any) {
	e.setFatal(fmt.Sprintf(format, args...))
	fail(e.state, "%v", e.fatal)
}

func (e *evaluation) setFatal(reason string) {
	if e.fatal == nil {
		e.fatal = fmt.Errorf("%s: %s", position(e.state), reason)
	}
}

// addResult counts one more program or setting, with size bytes of text, against the limits.
func (e *evaluation) addResult(what string, size int) {
	if len(e.result.Programs)+len(e.result.Settings) >= maxResults {
		e.abort("more than %d %s; does a loop never end?", maxResults, what)
	}
	e.addText(what, size)
}

func (e *evaluation) addText(what string, size int) {
	if e.resultBytes += size; e.resultBytes > maxResultBytes {
		e.abort("the %s take more than %d MiB of text", what, maxResultBytes>>20)
	}
}

// step counts n instructions and reports whether the evaluation may go on.
func (e *evaluation) step(n int) bool {
	if e.fatal != nil {
		return false
	}
	if e.steps += n; e.steps > maxSteps {
		e.setFatal(fmt.Sprintf("still running after %d million Lua instructions; does a loop never end?", maxSteps/1_000_000))
	} else if stopReason := e.stopReason.Load(); stopReason != nil {
		e.setFatal(*stopReason)
	}
	return e.fatal == nil
}

// charge counts the work of a Go function as n instructions, and raises a Lua error past a limit.
func (e *evaluation) charge(n int) {
	if !e.step(n) {
		fail(e.state, "%v", e.fatal)
	}
}

// A stepCounter counts instructions. The interpreter has no hook for that, but
// it calls its context's Done before each instruction.
type stepCounter struct {
	context.Context
	evaluation *evaluation
}

func (m stepCounter) Done() <-chan struct{} {
	if m.evaluation.step(1) {
		return nil
	}
	closed := make(chan struct{})
	close(closed)
	return closed
}

func (m stepCounter) Err() error { return m.evaluation.fatal }
