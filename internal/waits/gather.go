package waits

import (
	"context"
	"sync/atomic"
	"time"
)

// gather calls read for each item, and returns the results in the same order. Those
// that are not ready within limit are left as zero values.
//
// A read of another process can stick in the kernel, as on a dead network file system.
// Its goroutine is then abandoned, and another takes over the remaining items.
func gather[Item, Result any](ctx context.Context, limit time.Duration, items []Item, read func(context.Context, Item) Result) []Result {
	const firstReaders, maxReaders, addReaderAfter = 2, 16, 20 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	type answer struct {
		index  int
		result Result
	}
	answers := make(chan answer, len(items))
	var taken atomic.Int64
	reader := func() {
		for ctx.Err() == nil {
			i := int(taken.Add(1)) - 1
			if i >= len(items) {
				return
			}
			answers <- answer{i, read(ctx, items[i])}
		}
	}
	readers := min(firstReaders, len(items))
	for range readers {
		go reader()
	}
	results := make([]Result, len(items))
	for left := len(items); left > 0; {
		select {
		case a := <-answers:
			results[a.index] = a.result
			left--
		case <-time.After(addReaderAfter):
			if readers < maxReaders {
				readers++
				go reader()
			}
		case <-ctx.Done():
			for range len(answers) {
				a := <-answers
				results[a.index] = a.result
			}
			return results
		}
	}
	return results
}

// within is [gather] for a single read.
func within[Result any](ctx context.Context, limit time.Duration, read func() Result) Result {
	return gather(ctx, limit, []struct{}{{}}, func(context.Context, struct{}) Result { return read() })[0]
}
