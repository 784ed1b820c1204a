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

// calls are those that x/sys lacks.
var calls = sync.OnceValue(func() (c struct {
	nextThread, resumeProcess, suspendThread, threadContext, threadID *windows.LazyProc
},
) {
	ntdll, kernel32 := windows.NewLazySystemDLL("ntdll.dll"), windows.NewLazySystemDLL("kernel32.dll")
	c.nextThread, c.resumeProcess = ntdll.NewProc("NtGetNextThread"), ntdll.NewProc("NtResumeProcess")
	c.suspendThread, c.threadContext = kernel32.NewProc("SuspendThread"), kernel32.NewProc("GetThreadContext")
	c.threadID = kernel32.NewProc("GetThreadId")
	return c
})

// A suspension holds the threads of one process, each exactly once: Windows
// counts suspensions. It goes thread by thread, since NtSuspendProcess tells
// neither when they have stopped nor whether one started another meanwhile.
type suspension struct {
	threads map[uintptr]windows.Handle // by thread id
	// landing counts the threads that have not been seen to stop.
	landing atomic.Int32
	watch   sync.WaitGroup
}

// extend suspends the threads that it does not hold yet.
func (s *suspension) extend(process windows.Handle) error {
	threads, err := s.strangers(process)
	if s.threads == nil {
		s.threads = map[uintptr]windows.Handle{}
	}
	for id, thread := range threads {
		// This fails for a thread that is ending, which is as good as stopped.
		_, _, _ = calls().suspendThread.Call(uintptr(thread))
		s.threads[id] = thread
	}
	if len(threads) > 0 {
		s.landing.Add(1)
		s.watch.Go(func() {
			defer s.landing.Add(-1)
			for _, thread := range threads {
				awaitSuspension(thread)
			}
		})
	}
	return err
}

// holds reports whether every thread of the process has been seen to stop.
func (s *suspension) holds(process windows.Handle) bool {
	if len(s.threads) == 0 || s.landing.Load() > 0 {
		return false
	}
	threads, err := s.strangers(process)
	for _, thread := range threads {
		closeHandle(thread)
	}
	return err == nil && len(threads) == 0
}

// end lets go of the threads, and resumes them first if asked to.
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
	if s.landing.Load() == 0 {
		release()
		return
	}
	go func() {
		s.watch.Wait()
		release()
	}()
}

// strangers opens the threads of the process that are not held.
func (s *suspension) strangers(process windows.Handle) (map[uintptr]windows.Handle, error) {
	const rights = windows.THREAD_SUSPEND_RESUME | windows.THREAD_GET_CONTEXT | windows.THREAD_QUERY_LIMITED_INFORMATION
	found := map[uintptr]windows.Handle{}
	for last := windows.Handle(0); ; {
		var next windows.Handle
		status, _, _ := calls().nextThread.Call(uintptr(process), uintptr(last), rights, 0, 0, uintptr(unsafe.Pointer(&next)))
		if err := windows.NTStatus(status); errors.Is(err, windows.STATUS_NO_MORE_ENTRIES) {
			return found, nil
		} else if err != windows.STATUS_SUCCESS {
			return found, os.NewSyscallError("NtGetNextThread", err.Errno())
		}
		id, _, _ := calls().threadID.Call(uintptr(next))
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
	_, _, _ = calls().threadContext.Call(uintptr(thread), uintptr(context)) // it fails if the thread has ended
}
