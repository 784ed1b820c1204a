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
	IgnoreAll(ignoredBy(os.Getppid()) &^ unlikeParent())
}

// unlikeParent are the signals that a shell ignores for itself alone, as bash does
// SIGQUIT, and those that the runtime has left as they were.
func unlikeParent() Set {
	return setOf(syscall.SIGQUIT, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU, syscall.SIGCONT)
}

// IgnoreAsAtStart ignores the signals that were ignored when the process started, here
// and in children. It must come before [signal.Notify] is given any of them, and while
// nothing else waits for children.
//
// It finds out about the usual ones by trial, which takes a process for each. The others are
// taken from the parent, if that agrees on the usual ones: one that does not, such as
// Python or an interactive shell, resets signals for its children.
func IgnoreAsAtStart() {
	if runtime.GOOS == "darwin" {
		return // its fork is only for libSystem to call
	}
	usual := []syscall.Signal{syscall.SIGPIPE, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM}
	if runtime.GOOS != "freebsd" { // whose kernel would log each death by it
		usual = append(usual, syscall.SIGQUIT)
	}
	ignored := try(usual)
	if runtime.GOOS == "freebsd" && Ignored(syscall.SIGINT) { // as in the background of a script
		ignored |= try([]syscall.Signal{syscall.SIGQUIT})
	}
	if parents := ignoredBy(os.Getppid()) &^ unlikeParent(); parents&setOf(usual...)&^ignored == 0 {
		ignored |= parents
	}
	IgnoreAll(ignored)
}

// try returns those of the signals that were ignored at the start. For each, a copy of
// this process has the runtime's handler act as the signal did then, and lives or dies.
// It leaves the signals at their default action.
func try(signals []syscall.Signal) (ignored Set) {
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
