//go:build linux || netbsd || freebsd

package rawcall

import (
	"math/bits"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Call returns a system call's result, or its error number negated. An address on
// the caller's stack stays valid only if the caller is nosplit.
//
//go:nosplit
//go:norace
func Call(number, a, b, c, d uintptr) int {
	result, _, errno := syscall.RawSyscall6(number, a, b, c, d, 0, 0)
	if errno != 0 {
		return -int(errno)
	}
	return int(result)
}

// Exit ends the process.
//
//go:nosplit
//go:norace
func Exit(status uintptr) { Call(sysExit, status, 0, 0, 0) }

// A ForkKind is one way for [Fork] to make a process. In each, it returns 0 in the
// child, and in the parent the child's pid or a negated error number.
type ForkKind uint8

// The kinds of fork.
const (
	Plain    ForkKind = iota
	Blocking          // the parent sleeps as in vfork, but the child has memory of its own
	Sibling           // the child's parent is an ancestor of the caller
)

// A Sigset has room for Linux's 64 signals at either word size, and for the 128
// of a 64-bit BSD.
type Sigset [2]uint

// SigsetSize is the argument that follows a Sigset in Linux's calls. The BSDs ignore it.
const SigsetSize = 8

// Add puts a signal in the set.
//
//go:nosplit
//go:norace
func (s *Sigset) Add(sig syscall.Signal) {
	n := uint(sig - 1)
	s[n/bits.UintSize&1] |= 1 << (n % bits.UintSize)
}

// Has reports whether a signal is in the set.
//
//go:nosplit
//go:norace
func (s *Sigset) Has(sig syscall.Signal) bool {
	n := uint(sig - 1)
	return s[n/bits.UintSize&1]&(1<<(n%bits.UintSize)) != 0
}

// SetMask stores the thread's signal mask in old, and replaces it with set. Either may be nil.
//
//go:nosplit
//go:norace
func SetMask(set, old *Sigset) {
	Call(sysSigprocmask, sigSetmask, uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), SigsetSize)
}

var allSignals = Sigset{^uint(0), ^uint(0)}

// BlockAll is for just before a fork from Go, since no handler of Go's may run in the child.
//
//go:nosplit
//go:norace
func BlockAll(old *Sigset) { SetMask(&allSignals, old) }

// Sigaction takes the kernel's own struct sigaction, and reports whether the call
// succeeded. Either pointer may be nil.
//
//go:nosplit
//go:norace
func Sigaction(sig syscall.Signal, set, old unsafe.Pointer) bool {
	_, _, errno := syscall.RawSyscall6(sysSigaction, uintptr(sig), uintptr(set), uintptr(old), sigactionArg4, sigactionArg5, 0)
	return errno == 0
}

// defaultAction is a struct sigaction of zeros, whatever its layout.
var defaultAction [8]uint64

// RestoreDefault gives a signal its default action.
//
//go:nosplit
//go:norace
func RestoreDefault(sig syscall.Signal) { Sigaction(sig, unsafe.Pointer(&defaultAction), nil) }

// RestoreDefaults gives every signal its default action.
//
//go:nosplit
//go:norace
func RestoreDefaults() {
	for sig := syscall.Signal(1); sig <= lastSignal; sig++ {
		RestoreDefault(sig)
	}
}

// Poll waits for the n descriptors that begin at fds, for no longer than limit. It
// returns as [Call] does.
//
//go:nosplit
//go:norace
func Poll(fds *unix.PollFd, n int, limit *unix.Timespec) int {
	return Call(sysPpoll, uintptr(unsafe.Pointer(fds)), uintptr(n), uintptr(unsafe.Pointer(limit)), 0)
}
