//go:build unix

package supervisor

import (
	"runtime"
	"sync"
)

// reserveThreads makes the Go runtime start count threads now. The runtime never
// ends an idle thread, and it crashes if it cannot start a new one. That would
// happen just when a tree has used up the user's processes and must be killed.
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
