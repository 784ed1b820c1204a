package kernel

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/windows"
)

// lazyProcs holds the Windows functions that x/sys lacks.
var lazyProcs = sync.OnceValue(func() (c struct {
	nextThread, resumeProcess, suspendThread, threadContext, threadID, consoleProcesses *windows.LazyProc
},
) {
	ntdll, kernel32 := windows.NewLazySystemDLL("ntdll.dll"), windows.NewLazySystemDLL("kernel32.dll")
	c.nextThread, c.resumeProcess = ntdll.NewProc("NtGetNextThread"), ntdll.NewProc("NtResumeProcess")
	c.suspendThread, c.threadContext = kernel32.NewProc("SuspendThread"), kernel32.NewProc("GetThreadContext")
	c.threadID, c.consoleProcesses = kernel32.NewProc("GetThreadId"), kernel32.NewProc("GetConsoleProcessList")
	return c
})

// A suspension holds the threads of one process, each exactly once: Windows
// counts suspensions. It goes thread by thread, since NtSuspendProcess tells
// neither when they have stopped nor whether one started another meanwhile.
type suspension struct {
	threads map[uintptr]windows.Handle // by thread id
	// pending counts the batches of threads that have not yet been seen to stop.
	pending atomic.Int32
	watch   sync.WaitGroup
}

// suspendNewThreads suspends the threads that it does not hold yet.
func (s *suspension) suspendNewThreads(process windows.Handle) error {
	threads, err := s.openNewThreads(process)
	if s.threads == nil {
		s.threads = map[uintptr]windows.Handle{}
	}
	for id, thread := range threads {
		// This fails for a thread that is ending, which is as good as stopped.
		_, _, _ = lazyProcs().suspendThread.Call(uintptr(thread))
		s.threads[id] = thread
	}
	if len(threads) > 0 {
		s.pending.Add(1)
		s.watch.Go(func() {
			defer s.pending.Add(-1)
			for _, thread := range threads {
				awaitSuspension(thread)
			}
		})
	}
	return err
}

// allStopped reports whether every thread of the process has been seen to stop.
func (s *suspension) allStopped(process windows.Handle) bool {
	if len(s.threads) == 0 || s.pending.Load() > 0 {
		return false
	}
	threads, err := s.openNewThreads(process)
	for _, thread := range threads {
		closeHandle(thread)
	}
	return err == nil && len(threads) == 0
}

// end closes the threads' handles, and resumes the threads first if asked to.
func (s *suspension) end(resume bool) {
	threads := s.threads
	if s.threads = nil; len(threads) == 0 {
		return
	}
	if resume {
		for _, thread := range threads {
			_, _ = windows.ResumeThread(thread) // it may have been killed
		}
	}
	release := func() {
		for _, thread := range threads {
			closeHandle(thread)
		}
	}
	if s.pending.Load() == 0 {
		release()
		return
	}
	go func() {
		s.watch.Wait()
		release()
	}()
}

// openNewThreads opens the threads of the process that s has not suspended.
func (s *suspension) openNewThreads(process windows.Handle) (map[uintptr]windows.Handle, error) {
	const rights = windows.THREAD_SUSPEND_RESUME | windows.THREAD_GET_CONTEXT | windows.THREAD_QUERY_LIMITED_INFORMATION
	found := map[uintptr]windows.Handle{}
	for last := windows.Handle(0); ; {
		var next windows.Handle
		status, _, _ := lazyProcs().nextThread.Call(uintptr(process), uintptr(last), rights, 0, 0, uintptr(unsafe.Pointer(&next)))
		if err := windows.NTStatus(status); errors.Is(err, windows.STATUS_NO_MORE_ENTRIES) {
			return found, nil
		} else if err != windows.STATUS_SUCCESS {
			return found, os.NewSyscallError("NtGetNextThread", err.Errno())
		}
		id, _, _ := lazyProcs().threadID.Call(uintptr(next))
		if held, ok := s.threads[id]; ok {
			closeHandle(next)
			last = held
		} else {
			found[id], last = next, next
		}
	}
}

// awaitSuspension reads the thread's registers, which Windows hands out only
// once it has stopped. That takes as long as the thread stays in the kernel.
func awaitSuspension(thread windows.Handle) {
	flagsAt, control := uintptr(0), uint32(0x10001) // CONTEXT.ContextFlags and CONTEXT_CONTROL
	switch runtime.GOARCH {
	case "amd64":
		flagsAt, control = 0x30, 0x100001
	case "arm64":
		control = 0x400001
	}
	const alignment = 16
	buf := make([]byte, 4096)
	context := unsafe.Pointer(&buf[-uintptr(unsafe.Pointer(&buf[0]))%alignment])
	*(*uint32)(unsafe.Add(context, flagsAt)) = control
	_, _, _ = lazyProcs().threadContext.Call(uintptr(thread), uintptr(context)) // it fails if the thread has ended
}
