package kernel

import (
	"sync"
	"sync/atomic"
)

// worthSharing is how many calls repay waking another thread.
const worthSharing = 64

// Each calls do with every number below n, and returns when all have returned.
// Reading a process's record costs about as much as its death, so a large n is
// shared with a second goroutine. No more than one, since a tree may have used
// up the threads that this process could start.
func Each(n int, do func(i int)) {
	var taken atomic.Int64
	work := func() {
		for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
			do(i)
		}
	}
	if n >= worthSharing {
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
