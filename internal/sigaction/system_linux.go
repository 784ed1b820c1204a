package sigaction

import (
	"math/bits"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	lastSignal = 64
	// canReinstall says that a handler which was read from the kernel can be put back.
	canReinstall = true
	// onMIPS has a longer mask, and a struct that begins with the flags.
	onMIPS = syscall.SIGUSR1 == 16
)

type (
	maskWord   = uint
	signalMask [lastSignal / bits.UintSize]maskWord
)

// isFatalHere leaves out the two signals that threads use among themselves.
func isFatalHere(sig syscall.Signal) bool { return sig != 32 && sig != 33 }

func otherFaults() []syscall.Signal {
	const stackFault, emulatorTrap = 16, 7
	if onMIPS {
		return []syscall.Signal{syscall.SIGSYS, emulatorTrap}
	}
	return []syscall.Signal{syscall.SIGSYS, stackFault}
}

// exchange can only set the default on MIPS: the kernel refuses the wrong size of a mask.
//
//go:nosplit
//go:norace
func exchange(sig syscall.Signal, next, previous *record) bool {
	size := unsafe.Sizeof(signalMask{})
	if onMIPS && next != nil && next[0] == byDefault {
		size *= 2
	}
	_, _, errno := syscall.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(previous)), size, 0, 0)
	return errno == 0
}

//go:nosplit
//go:norace
func setMask(next, previous *signalMask) {
	_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(previous)), unsafe.Sizeof(*next), 0, 0)
}

// forbidCores keeps children from dumping core until allow is called.
func forbidCores() (allow func()) {
	before, _ := unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0)
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	return func() { _ = unix.Prctl(unix.PR_SET_DUMPABLE, uintptr(before), 0, 0, 0) }
}

// raise signals the calling thread, which acts on it before the call returns.
func raise(sig syscall.Signal) { _ = unix.Tgkill(unix.Getpid(), unix.Gettid(), sig) }
