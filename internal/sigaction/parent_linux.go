package sigaction

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
)

// ignoredBy returns the signals that a process is known to ignore.
func ignoredBy(pid int) Set {
	if ignored := ignoredMask(pid); ignored != 0 && procIsOurs() {
		return Set(ignored)
	}
	return 0
}

func ignoredMask(pid int) uint64 {
	// os.ReadFile would start the runtime's poller, for every check.
	fd, err := syscall.Open("/proc/"+strconv.Itoa(pid)+"/status", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer syscall.Close(fd)
	var buffer [4096]byte
	n, _ := syscall.Read(fd, buffer[:])
	_, rest, _ := bytes.Cut(buffer[:max(n, 0)], []byte("\nSigIgn:\t"))
	digits, _, isWhole := bytes.Cut(rest, []byte("\n"))
	mask, err := strconv.ParseUint(string(digits), 16, 64)
	if err != nil || !isWhole {
		return 0
	}
	return mask
}

// procIsOurs is false where /proc shows another PID namespace.
func procIsOurs() bool {
	self, _ := os.Readlink("/proc/self")
	return self == strconv.Itoa(os.Getpid())
}
