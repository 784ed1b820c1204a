// Package threads keeps a Go program alive when no more processes can be made. Linux
// counts threads against the same limits, and Go's runtime crashes if it cannot
// start one.
package threads

import "runtime"

const (
	// forRuntime are the runtime's monitor, the thread that makes threads, and the one
	// that waits for timers and sockets.
	forRuntime = 3
	// ForSignals are those that package os/signal takes.
	ForSignals = 2
	// PerSupervisor is what the supervisor of a job slot needs: besides the runtime's, its
	// main thread, one for each of two processors, and one that waits for children.
	PerSupervisor = forRuntime + 4
)

// Needed returns how many threads a program needs that handles signals, uses that many
// processors, and has that many system calls under way.
func Needed(processors, systemCalls int) int {
	return forRuntime + ForSignals + processors + systemCalls
}

// Reserve makes the runtime have total threads now. It never ends an idle one, so they
// are there when a tree has used up the processes and must be killed.
func Reserve(total int) {
	held, release := make(chan struct{}), make(chan struct{})
	holders := 0
	for ; count() < total; holders++ {
		go func() {
			runtime.LockOSThread()
			held <- struct{}{}
			<-release
			runtime.UnlockOSThread()
			held <- struct{}{}
		}()
		<-held
	}
	// One at a time, or the runtime starts more to run them all at once.
	for range holders {
		release <- struct{}{}
		<-held
	}
}

func count() int {
	n, _ := runtime.ThreadCreateProfile(nil)
	if runtime.NumCgoCall() > 0 {
		n-- // with cgo, one record is kept for a thread of C that may call in
	}
	return n
}
