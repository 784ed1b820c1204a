//go:build darwin || freebsd || netbsd

package sigaction

import (
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	sysFork, forkFlags = syscall.SYS_FORK, 0
	// lastSignal leaves out the real-time signals, as the runtime does.
	lastSignal = 31
	// canReinstall says that a handler which was read from the kernel can be put back.
	// The other two also want its trampoline, and do not tell what that was.
	canReinstall = runtime.GOOS == "freebsd"
)

type (
	maskWord   = uint32
	signalMask [maskWords]maskWord
)

// keepsSIGSYS says that the runtime must go on dropping that signal, so that a call
// which the kernel lacks only fails.
const keepsSIGSYS = runtime.GOOS == "freebsd"

func isFatalHere(sig syscall.Signal) bool {
	return sig != syscall.SIGIO && sig != syscall.SIGINFO && (sig != syscall.SIGSYS || !keepsSIGSYS)
}

func otherFaults() []syscall.Signal {
	if keepsSIGSYS {
		return []syscall.Signal{syscall.SIGEMT}
	}
	return []syscall.Signal{syscall.SIGEMT, syscall.SIGSYS}
}

// exchange gives NetBSD a trampoline that cannot be run, so there a handler must not return.
//
//go:nosplit
//go:norace
func exchange(sig syscall.Signal, next, previous *record) bool {
	const trampoline, version = 1, 2
	_, _, errno := syscall.RawSyscall6(sysAction, uintptr(sig), uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(previous)), trampoline, version, 0)
	return errno == 0
}

//go:nosplit
//go:norace
func setMask(next, previous *signalMask) {
	const replace = 3
	_, _, _ = syscall.RawSyscall(sysMask, replace, uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(previous)))
}

// forbidCores keeps children from dumping core until allow is called.
func forbidCores() (allow func()) {
	var before unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_CORE, &before) != nil || unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{Max: before.Max}) != nil {
		return func() {}
	}
	return func() { _ = unix.Setrlimit(unix.RLIMIT_CORE, &before) }
}

func raise(sig syscall.Signal) {
	if unix.Kill(unix.Getpid(), sig) == nil {
		time.Sleep(time.Second) // another thread may be the one to act on it
	}
}
