package luafile

import (
	"context"
	"fmt"
	"runtime"
	"time"
)

const (
	tick = 5 * time.Millisecond
	// lastWords is how long an evaluation gets to say which line it had reached.
	lastWords = 100 * time.Millisecond
)

// evaluate runs a request within the limits of time and memory. An evaluation
// that is stuck inside one instruction is left behind, still running; only the
// end of the process stops it.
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

	// Time is counted in ticks, which do not pass while the process is stopped.
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var alarm string
	for ticks := int64(0); alarm == ""; ticks++ {
		select {
		case finished := <-done:
			return finished.result, finished.err
		case <-ctx.Done():
			e.alarm.Store(new("cancelled"))
			return Result{}, ctx.Err()
		case <-ticker.C:
		}
		if heapSize() > heapBefore+maxMemory {
			alarm = fmt.Sprintf("needs more than %d MiB of memory; does a table grow without end?", maxMemory>>20)
		} else if ticks > int64(maxSeconds*time.Second/tick)+e.credit.Load() {
			alarm = fmt.Sprintf("still running after %d seconds; does a loop never end?", maxSeconds)
		}
	}

	e.alarm.Store(&alarm)
	select {
	case finished := <-done:
		return finished.result, finished.err
	case <-time.After(lastWords):
		return Result{}, fmt.Errorf("%s: %s", *e.current.Load(), alarm)
	}
}

// heapSize does without runtime/metrics, which would cost every start of the program.
func heapSize() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// extendDeadline allows more time for a file of size bytes, so that no suite is refused for being large.
func (e *evaluation) extendDeadline(size int) { e.credit.Add(1 + int64(size)/1024) }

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
	if e.yieldBytes += size; e.yieldBytes > maxYield {
		e.abort("the %s take more than %d MiB of text", what, maxYield>>20)
	}
}

// step counts n instructions and reports whether the evaluation may go on.
func (e *evaluation) step(n int) bool {
	if e.fatal != nil {
		return false
	}
	if e.steps += n; e.steps > maxSteps {
		e.setFatal(fmt.Sprintf("still running after %d million Lua instructions; does a loop never end?", maxSteps/1_000_000))
	} else if alarm := e.alarm.Load(); alarm != nil {
		e.setFatal(*alarm)
	}
	return e.fatal == nil
}

// spend is step for a Go function that Lua called.
func (e *evaluation) spend(n int) {
	if !e.step(n) {
		fail(e.state, "%v", e.fatal)
	}
}

// A meter counts instructions. The interpreter's only hook is that it asks its
// context for Done before each one.
type meter struct {
	context.Context
	evaluation *evaluation
}

func (m meter) Done() <-chan struct{} {
	if m.evaluation.step(1) {
		return nil
	}
	closed := make(chan struct{})
	close(closed)
	return closed
}

func (m meter) Err() error { return m.evaluation.fatal }
