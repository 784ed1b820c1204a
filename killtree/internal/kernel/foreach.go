package kernel

import (
	"sync"
	"sync/atomic"
)

// minParallel is the fewest calls that are worth waking another thread for.
const minParallel = 64

// ForEach calls do with every number below n, and returns when all have returned.
// Looking a process up costs about as much as killing it, so a large n is shared
// with a second goroutine. There is only one such helper, since a tree may have
// used up the threads that this process could start.
func ForEach(n int, do func(i int)) {
	var taken atomic.Int64
	work := func() {
		for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
			do(i)
		}
	}
	if n >= minParallel {
		// A panic must reach the caller, who has processes to thaw.
		var helper sync.WaitGroup
		var failure any
		helper.Go(func() {
			defer func() { failure = recover() }()
			work()
		})
		defer func() {
			if helper.Wait(); failure != nil {
				panic(failure)
			}
		}()
	}
	work()
}
