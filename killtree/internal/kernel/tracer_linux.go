package kernel

import (
	"bytes"
	"cmp"
	"os"
	"strconv"
)

// ProcessOf returns the pid of the process that a thread belongs to.
func ProcessOf(thread int) int { return cmp.Or(statusNumber(thread, "Tgid"), thread) }

// ownTracers returns the processes that trace the caller or its parent.
func ownTracers() (pids []int) {
	for _, pid := range []int{os.Getpid(), os.Getppid()} {
		if thread := statusNumber(pid, "TracerPid"); thread != 0 {
			pids = append(pids, ProcessOf(thread))
		}
	}
	return pids
}

// statusNumber returns a field of /proc/ID/status, or 0 if it cannot be read.
func statusNumber(id int, field string) int {
	var buffer [2048]byte
	status, _ := readAll("/proc/"+strconv.Itoa(id)+"/status", buffer[:0])
	_, value, _ := bytes.Cut(status, []byte("\n"+field+":\t"))
	value, _, _ = bytes.Cut(value, []byte{'\n'})
	number, _ := strconv.Atoi(string(value))
	return number
}
