package sigaction

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
)

// sigignoreField is the index in /proc/PID/stat, counted from the field after the name.
const sigignoreField = 30

// ignoredBy returns the signals that a process is known to ignore.
func ignoredBy(pid int) Set {
	if ignored := ignoredMask(pid); ignored != 0 && procIsOurs() {
		return Set(ignored)
	}
	return 0
}

func ignoredMask(pid int) uint64 {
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
