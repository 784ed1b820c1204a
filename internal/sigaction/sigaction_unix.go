//go:build linux || darwin || freebsd || netbsd

package sigaction

import (
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"unsafe"
)

// An action is a signal's handler as the kernel knows it.
type action uintptr

const (
	byDefault action = 0
	ignore    action = 1
)

// Fatal returns the signals that end a process by default, and that it may catch.
func Fatal() []syscall.Signal {
	fatal := make([]syscall.Signal, 0, lastSignal)
	for sig := syscall.Signal(1); sig <= lastSignal; sig++ {
		switch sig {
		case syscall.SIGKILL, syscall.SIGSTOP, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU,
			syscall.SIGCONT, syscall.SIGCHLD, syscall.SIGURG, syscall.SIGWINCH:
		default:
			if isFatalHere(sig) {
				fatal = append(fatal, sig)
			}
		}
	}
	return fatal
}

// Faults returns the signals by which the kernel reports a program's own fault. The
// runtime needs its handler for them to panic, and never installs it a second time.
func Faults() []syscall.Signal {
	return append(otherFaults(), syscall.SIGILL, syscall.SIGTRAP, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGSEGV)
}

// A record is the kernel's struct sigaction, of which the handler comes first.
type record [8]action

// A Set holds signal n in bit n-1.
type Set uint64

// Has reports whether sig is in the set.
func (s Set) Has(sig syscall.Signal) bool { return sig > 0 && s>>(sig-1)&1 != 0 }

func setOf(signals ...syscall.Signal) (s Set) {
	for _, sig := range signals {
		s |= 1 << (sig - 1)
	}
	return s
}

// Ignored reports whether the kernel now discards sig for this process.
func Ignored(sig syscall.Signal) bool {
	var current record
	return exchange(sig, nil, &current) && current[0] == ignore
}

// AllIgnored returns the signals that are [Ignored].
func AllIgnored() (s Set) {
	for sig := syscall.Signal(1); sig <= lastSignal; sig++ {
		if Ignored(sig) {
			s |= setOf(sig)
		}
	}
	return s
}

// IgnoreAll ignores the signals of s, here and in children, but for the [Faults].
func IgnoreAll(s Set) {
	for sig := syscall.Signal(1); sig <= lastSignal; sig++ {
		// The runtime cannot do without these two, and by default they do nothing anyway.
		if s.Has(sig) && sig != syscall.SIGCHLD && sig != syscall.SIGURG {
			signal.Ignore(sig)
		}
	}
}

// Blocked reports whether the calling thread blocks sig. The runtime keeps what the
// caller blocked, except the signals at which it would exit, SIGCHLD, SIGURG and SIGPROF.
func Blocked(sig syscall.Signal) bool {
	var mask signalMask
	setMask(nil, &mask)
	word, bit := place(sig)
	return sig > 0 && word < len(mask) && mask[word]&bit != 0
}

// TakePending runs the handler now if sig is pending, and does not leave it to the thread
// that the kernel chose, which may be waiting for a processor.
func TakePending(sig syscall.Signal) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var mask signalMask
	setMask(nil, &mask)
	blocked := mask
	word, bit := place(sig)
	blocked[word] |= bit
	setMask(&blocked, nil)
	setMask(&mask, nil) // a pending signal that this unblocks is delivered before it returns
}

// Restore makes signals act on this process as they did at its start, or on NetBSD and
// macOS as they do by default. [signal.Notify] still works afterwards. A Go program needs
// SIGPIPE, SIGXFSZ and the [Faults] for its own errors, so those do nothing when they are sent.
func Restore() {
	faults := setOf(Faults()...)
	for _, sig := range Fatal() {
		switch {
		case faults.Has(sig):
			signal.Ignore(sig) // the handler stays, and looks at who sent it
		case sig != syscall.SIGPIPE && sig != syscall.SIGXFSZ:
			RestoreOne(sig)
		}
	}
}

// RestoreAll is [Restore] with no exceptions, for a process that stands in for a small C program.
func RestoreAll() {
	faults := setOf(Faults()...)
	for _, sig := range Fatal() {
		if faults.Has(sig) {
			Default(sig)
		} else {
			RestoreOne(sig)
		}
	}
}

// RestoreOne is [Restore] for one signal that is no fault.
func RestoreOne(sig syscall.Signal) {
	var handler record
	switch {
	case sig == syscall.SIGHUP || sig == syscall.SIGINT || sig == syscall.SIGTERM: // the runtime dies of them
	case !exchange(sig, nil, &handler) || handler[0] <= ignore:
	case canReinstall && sig != syscall.SIGPROF:
		signal.Ignore(sig)
		exchange(sig, &handler, nil)
	case sig == syscall.SIGPIPE: // a caller that ignores it would lose more than one that sends it
	default:
		Default(sig)
	}
}

// Default gives sig its default action, here and in children.
func Default(sig syscall.Signal) {
	signal.Ignore(sig) // or a later Notify would take the handler to be there still
	exchange(sig, &record{byDefault}, nil)
}

// Ignore makes this process ignore sig. Unlike [signal.Ignore] it works for the [Faults] too.
func Ignore(sig syscall.Signal) {
	if sig > 0 && sig != syscall.SIGCHLD && sig != syscall.SIGURG {
		signal.Ignore(sig)
		exchange(sig, &record{ignore}, nil)
	}
}

// Survive makes this process ignore a signal that the runtime handles, and reports
// whether it could. The runtime is not told, so children still get the default action,
// and [signal.Notify] no longer works for it. Unlike Notify, this takes no threads.
func Survive(sig syscall.Signal) bool {
	if slices.Contains(Faults(), sig) {
		signal.Ignore(sig)
		return true
	}
	return exchange(sig, &record{ignore}, nil)
}

// UnblockAll unblocks every signal in the calling thread, and so in its children.
func UnblockAll() { setMask(&signalMask{}, nil) }

// Raise sends this process sig with its default action. It returns if that is not fatal, as for pid 1.
func Raise(sig syscall.Signal) {
	runtime.LockOSThread()
	Default(sig)
	UnblockAll()
	raise(sig)
}

func place(sig syscall.Signal) (word int, bit maskWord) {
	const bits = 8 * int(unsafe.Sizeof(bit))
	return int(sig-1) / bits, 1 << (int(sig-1) % bits)
}
