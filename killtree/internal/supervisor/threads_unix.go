//go:build unix

package supervisor

import (
	"runtime"
	"sync"
)

// reserveThreads has the runtime start its threads now. It never gives an idle
// one back, and it crashes if it cannot get a new one, which is just what
// happens when a tree has used up the user's processes and must be killed.
func reserveThreads(count int) {
	var holding sync.WaitGroup
	holding.Add(count)
	for range count {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			holding.Done()
			holding.Wait()
		}()
	}
	holding.Wait()
}
