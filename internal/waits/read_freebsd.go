package waits

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/proclist"
)

// Offsets in struct kinfo_proc, on a 64-bit machine.
const (
	procSize     = 1088
	procChannel  = 64
	procCaught   = 152
	procState    = 388
	procMessage  = 411
	procThreadID = 600
	procSwitches = 736 // the voluntary ones, and then the others
)

func readProcess(ctx context.Context, p proclist.Process) process {
	data, _ := unix.SysctlRaw("kern.proc.pid_td", p.PID)
	files := sync.OnceValue(func() fileTable { return readFiles(ctx, p.PID, selection{all: true}) })
	var read process
	for _, r := range sizedRecords(data) {
		if len(r) != procSize || len(read.threads) == maxThreads {
			read.unread++
			continue
		}
		t := thread{id: r.int32(procThreadID), switches: r.uint64(procSwitches) + r.uint64(procSwitches+8), call: bsdCall(r[procState], r.text(procMessage, 9))}
		findFiles(&t.call, p.PID, r.uint64(procChannel), files)
		read.caught, read.threads = bsdSignals(r.int32(procCaught)), append(read.threads, t)
	}
	return read
}

// findFiles puts the process's own descriptors in place of the kind of file that a call has.
// The channel is the address on which the thread sleeps.
func findFiles(c *call, pid int, channel uint64, files func() fileTable) {
	switch {
	case c.kind == model.WaitOpen:
		c.files[0].object = object{kind: model.FileFIFO, inode: channel}
	case c.kind == model.WaitLock:
		c.guessed = true
		locks := readLocks()
		for _, d := range files().files {
			isLocked := slices.ContainsFunc(locks, func(l listedLock) bool { return l.inode == d.object.inode && l.taker != pid })
			if isLocked && !slices.ContainsFunc(c.files, func(file waitedFile) bool { return file.object == d.object }) {
				c.watch(d, false)
			}
		}
	case len(c.files) > 0 && c.files[0].kind == model.FilePipe:
		// A reader sleeps on its own end of the pipe, and a writer on the other. A FIFO's address is not told.
		c.files, c.endless = nil, true
		writing := c.kind == model.WaitWrite
		for _, d := range files().files {
			if choose(writing, d.peer, d.object) == (object{kind: model.FilePipe, inode: channel}) {
				c.watch(d, writing)
				return
			}
		}
		c.guessFiles(files(), model.FileFIFO)
	case len(c.files) > 0:
		kind := c.files[0].kind
		c.files = nil
		c.guessFiles(files(), kind)
	case c.kind == model.WaitPoll:
		c.guessFiles(files(), model.FileSocket, model.FilePipe, model.FileFIFO)
	}
}

func readFiles(_ context.Context, pid int, wanted selection) fileTable {
	data, err := unix.SysctlRaw("kern.proc.filedesc", pid)
	if err != nil {
		return fileTable{state: tableRefused}
	}
	table := fileTable{state: tableWhole}
	for _, r := range sizedRecords(data) {
		if d := decodeKinfoFile(r); d.fd >= 0 && wanted.has(d.object) {
			table.files = append(table.files, d)
		}
	}
	return table
}

func readLocks() []listedLock {
	data, _ := unix.SysctlRaw("kern.lockf") // it is new in FreeBSD 13.2
	var locks []listedLock
	for _, r := range sizedRecords(data) {
		locks = append(locks, decodeKinfoLock(r))
	}
	return locks
}

// socketsOf does not use gopsutil, which on FreeBSD needs lsof.
func socketsOf(ctx context.Context, pid int) []model.Socket {
	var sockets []model.Socket
	for _, d := range readFiles(ctx, pid, selection{}).files {
		sockets = append(sockets, d.socket.describe())
	}
	return sockets
}
