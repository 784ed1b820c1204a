package waits

import (
	"context"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/proclist"
)

// Offsets in struct kinfo_lwp and struct kinfo_proc2, the same on every architecture.
const (
	lwpSize    = 128
	lwpID      = 32
	lwpState   = 58
	lwpMessage = 64
	lwpRunTime = 88

	procCaught = 344

	fileSize = 120 // of struct kinfo_file
)

// readProcess gives only the kind of each wait. The kernel's addresses, which alone say which
// pipe or socket a descriptor is, are told only to a process that has opened /dev/kmem.
func readProcess(_ context.Context, p proclist.Process) process {
	const byPID, zombie = 1, 5
	head, err := unix.SysctlRaw("kern.proc2", byPID, p.PID, procCaught+4, 1)
	if err != nil {
		return process{}
	}
	data, _ := unix.SysctlRaw("kern.lwp", p.PID, lwpSize, maxThreads)
	read := process{caught: bsdSignals(record(head).int32(procCaught)), unread: choose(len(data) == maxThreads*lwpSize, 1, 0)}
	for r := range slices.Chunk(record(data), lwpSize) {
		if len(r) < lwpSize || r[lwpState] == zombie {
			continue
		}
		t := thread{id: r.int32(lwpID), switches: r.uint64(lwpRunTime), call: bsdCall(r[lwpState], r.text(lwpMessage, 8))}
		if t.kind == model.WaitPoll && len(t.files) > 0 {
			guessSocketOrFIFO(&t.call, p.PID)
		}
		read.threads = append(read.threads, t)
	}
	return read
}

// guessSocketOrFIFO is for a wait on a socket. An open FIFO is a pair of sockets in this kernel.
func guessSocketOrFIFO(c *call, pid int) {
	const byPID = 2
	data, _ := unix.SysctlRaw("kern.file2", byPID, pid, fileSize, maxDescriptors)
	var table fileTable
	for r := range slices.Chunk(record(data), fileSize) {
		table.files = append(table.files, decodeNetBSDFile(r))
	}
	c.files = nil
	c.guessFiles(table, model.FileSocket, model.FileFIFO)
	if len(c.files) == 1 && c.files[0].kind == model.FileFIFO {
		c.kind = choose(c.files[0].writing, model.WaitWrite, model.WaitRead)
	}
}
