//go:build linux || darwin || freebsd || netbsd

package sigaction

import (
	"errors"
	"os"
	"runtime"
	"syscall"
)

// IgnoreAsParentDoes ignores the signals that the parent ignores, here and in children.
// It is cheap, but right only if the parent is a shell that runs a script.
func IgnoreAsParentDoes() {
	IgnoreAll(ignoredByParent())
}

// ignoredByParent leaves out SIGQUIT, which bash ignores for itself alone, and the
// signals that the runtime has left as they were. Signal 34 is musl's.
func ignoredByParent() Set {
	return ignoredBy(os.Getppid()) &^
		setOf(syscall.SIGQUIT, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU, syscall.SIGCONT, 34)
}

// IgnoreAsAtStart ignores the signals that were ignored when the process started, here
// and in children. It must come before [signal.Notify] is given any of them, and while
// nothing else waits for children.
//
// It finds out by trial, which takes a process for each signal. So it tries the usual ones,
// and of the others only those that the parent ignores. In doubt a signal is not ignored.
func IgnoreAsAtStart() {
	if runtime.GOOS == "darwin" {
		return // its fork is only for libSystem to call
	}
	usual := []syscall.Signal{syscall.SIGPIPE, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM}
	// FreeBSD logs each death by SIGQUIT. The background of a script ignores it together with SIGINT.
	if runtime.GOOS != "freebsd" || Ignored(syscall.SIGINT) {
		usual = append(usual, syscall.SIGQUIT)
	}
	ignored := try(usual...)
	// Linux audits a death by SIGXFSZ or SIGXCPU as a crash. So a parent is not asked if it has
	// reset a usual signal for us, as Python does with SIGPIPE, and then with SIGXFSZ too.
	if parents := ignoredByParent(); parents&setOf(usual...)&^ignored == 0 {
		// SIGABRT is a crash to every log, and supervisors ignore it for themselves alone.
		// The runtime keeps its handler for the others.
		parents &^= ignored | setOf(syscall.SIGABRT, syscall.SIGPROF) | setOf(Faults()...)
		for _, sig := range Fatal() {
			if parents.Has(sig) {
				ignored |= try(sig)
			}
		}
	}
	IgnoreAll(ignored)
}

// try returns those of the signals that were ignored at the start. For each, a copy of
// this process has the runtime's handler act as the signal did then, and lives or dies.
// It leaves the signals at their default action.
func try(signals ...syscall.Signal) (ignored Set) {
	defer forbidCores()()
	var handler record
	exchange(syscall.SIGURG, nil, &handler) // the runtime has one for all, and always keeps it for this
	children := make([]int, len(signals))
	for i, sig := range signals {
		Default(sig)
		var others signalMask
		for word := range others {
			others[word] = ^maskWord(0)
		}
		word, bit := place(sig)
		others[word] &^= bit
		children[i] = startTrial(sig, &handler, &others)
	}
	for i, pid := range children {
		if pid > 0 && survived(pid) {
			ignored |= setOf(signals[i])
		}
	}
	return ignored
}

func survived(pid int) bool {
	var status syscall.WaitStatus
	for {
		if _, err := syscall.Wait4(pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
			// On NetBSD a handler that returns finds no trampoline; see exchange.
			return err == nil && (status == 0 || runtime.GOOS == "netbsd" && status.Signal() == syscall.SIGSEGV)
		}
	}
}
