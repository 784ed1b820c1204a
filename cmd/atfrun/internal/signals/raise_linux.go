package signals

import (
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// raiseDefault sends us sig with its default action. signal.Reset would leave
// Go's handler in place, which answers SIGSEGV with a stack trace and SIGUSR1
// with nothing.
func raiseDefault(sig syscall.Signal) {
	// All zeros is SIG_DFL with no flags in the layout of every architecture.
	var action [8]uint64
	// The kernel insists on its own size of a signal set: 16 on MIPS, else 8.
	for _, setSize := range []uintptr{8, 16} {
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(&action)), 0, setSize, 0, 0)
	}
	// A signal to the calling thread is acted on before the call returns.
	runtime.LockOSThread()
	_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), sig)
}
