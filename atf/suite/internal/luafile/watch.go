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

// watch evaluates a request within the limits of time and memory. An evaluation
// that is stuck inside one instruction is left behind, still running; only the
// end of the process stops it.
func watch(ctx context.Context, req request) (Result, error) {
	type outcome struct {
		result Result
		err    error
	}
	e := newEvaluation(req)
	done := make(chan outcome, 1)
	heapBefore := heapSize()
	go func() {
		result, err := e.run()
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
			alarm = outOfMemory()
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

func outOfMemory() string {
	return fmt.Sprintf("needs more than %d MiB of memory; does a table grow without end?", maxMemory>>20)
}

// heapSize does without runtime/metrics, which would cost every start of the program.
func heapSize() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}
