package check

import (
	"bytes"
	"os"
	"os/signal"
	"strconv"
	"syscall"
)

// sigignoreField counts, in /proc/PID/stat, from the field after the name.
const sigignoreField = 30

// ignoreAsParentDoes lets a test's `trap "" PIPE` reach the command. We did
// inherit that, but Go's runtime replaced it with a handler before main, and
// does not tell what it found. It spares only SIGHUP, SIGINT and job control.
func ignoreAsParentDoes() {
	ignored := ignoredBy(os.Getppid())
	// SIGQUIT is left out because bash ignores it for itself alone.
	for _, s := range []syscall.Signal{
		syscall.SIGPIPE, syscall.SIGALRM, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2,
		syscall.SIGXCPU, syscall.SIGXFSZ, syscall.SIGABRT, syscall.SIGVTALRM,
	} {
		if ignored>>(s-1)&1 != 0 && procIsOurs() {
			signal.Ignore(s)
		}
	}
}

// ignoredBy returns a bit for each signal that a process is seen to ignore.
func ignoredBy(pid int) uint64 {
	// os.ReadFile would start the runtime's poller, for every check.
	fd, err := syscall.Open("/proc/"+strconv.Itoa(pid)+"/stat", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer syscall.Close(fd)
	var buffer [1024]byte
	n, _ := syscall.Read(fd, buffer[:])
	stat := buffer[:max(n, 0)]
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= sigignoreField {
		return 0
	}
	mask, _ := strconv.ParseUint(string(fields[sigignoreField]), 10, 64)
	return mask
}

// procIsOurs is false where /proc shows another PID namespace.
func procIsOurs() bool {
	self, _ := os.Readlink("/proc/self")
	return self == strconv.Itoa(os.Getpid())
}
