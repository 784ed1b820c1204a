package waits

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/proclist"
)

// A threadReader reads the threads of one process.
type threadReader struct {
	pid int
	// dir is the current thread's directory in /proc.
	dir    string
	nested bool
	// memory is nil if it may not be read.
	memory *os.File
	// files returns all of the process's descriptors.
	files func() fileTable
}

// memoryFile is changed by a test, to a name that cannot be opened, as it cannot under Yama.
var memoryFile = "/mem"

func readProcess(ctx context.Context, p proclist.Process) process {
	ids, _ := readNumbers(procDir(p.PID) + "/task")
	read := process{unread: len(ids), hasTimer: readText(procDir(p.PID)+"/timers") != ""}
	r := threadReader{pid: p.PID, files: sync.OnceValue(func() fileTable { return readFiles(ctx, p.PID, selection{all: true}) })}
	defer func() { r.memory.Close() }()
	for _, id := range ids[:min(len(ids), maxThreads)] {
		if ctx.Err() != nil {
			break
		}
		r.dir = procDir(p.PID) + "/task/" + strconv.Itoa(id)
		s := parseStatus(readText(r.dir + "/status"))
		if s.state == 0 {
			continue
		}
		if read.unread--; s.state == 'Z' {
			continue
		}
		if r.nested = s.nested; r.memory == nil {
			r.memory, _ = os.Open(r.dir + memoryFile)
		}
		catches := func(signal syscall.Signal) bool { return s.caught&(1<<(signal-1)) != 0 }
		read.tracer = s.tracer
		read.caught = signalSet{child: catches(unix.SIGCHLD), alarm: catches(unix.SIGALRM), everything: catches(unix.SIGVTALRM) && catches(unix.SIGXCPU)}
		t := thread{id: id, switches: s.switches, call: r.readCall(s.state)}
		// If it has run meanwhile, the call may be pieced together from two.
		t.endless = t.endless && parseStatus(readText(r.dir+"/status")) == s
		read.threads = append(read.threads, t)
	}
	return read
}

// waitingIn reads one file, where [proclist.ID.Usage] reads four.
func waitingIn(_ context.Context, p proclist.Process) string {
	function := readText(procDir(p.PID) + "/wchan")
	return choose(function == "0", "", function)
}

func (r *threadReader) readCall(state byte) call {
	switch state {
	case 'R':
		return call{kind: model.WaitRunning}
	case 't':
		return call{kind: model.WaitTraced}
	case 'T':
		// The last field has the signal, until the parent collects it.
		stat := readText(procDir(r.pid) + "/stat")
		return call{kind: model.WaitStopped, signal: unix.SignalName(syscall.Signal(number(stat[strings.LastIndexByte(stat, ' ')+1:], 10)))}
	}
	// A 32-bit process, which has no stack this high, numbers its calls differently.
	if registers, ok := r.registers(); ok && registers.stack>>32 != 0 {
		if c := r.decode(registers); c.kind != model.WaitOther {
			c.endless = c.endless && state == 'S'
			return c
		}
	}
	return r.guess(readText(r.dir + "/wchan"))
}

func (r *threadReader) registers() (registers, bool) {
	if r.memory == nil {
		return registers{}, false // they take the same permission
	}
	return parseSyscall(readText(r.dir + "/syscall"))
}

// guess goes by the name of the kernel function in which a thread sleeps. That can be read
// where its system call cannot: under Yama's scopes 2 and 3, and for a 32-bit process.
// The names vary with the kernel's version and compiler.
func (r *threadReader) guess(function string) call {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(function, part) })
	}
	var c call
	switch {
	case function == "do_wait":
		c = call{kind: model.WaitChild, endless: true}
	case has("pipe_read", "pipe_write"):
		c = call{kind: choose(has("read"), model.WaitRead, model.WaitWrite), endless: true}
		c.guessFiles(r.files(), model.FilePipe, model.FileFIFO)
	case has("wait_for_partner", "fifo_open"):
		c = call{kind: model.WaitOpen, endless: true, guessed: true, files: []waitedFile{{descriptor: descriptor{fd: -1, kind: model.FileFIFO}}}}
	case has("lock_inode_wait", "lock_file_wait", "fcntl_setlk", "sys_flock"):
		c = r.guessLock()
	case has("accept"):
		c.kind = model.WaitAccept
		c.guessFiles(r.files(), model.FileSocket)
	case has("sk_wait_data", "unix_stream_read", "unix_stream_data_wait"):
		c.kind = model.WaitRead
		c.guessFiles(r.files(), model.FileSocket)
	case has("sk_stream_wait_memory", "sock_alloc_send"):
		c.kind = model.WaitWrite
		c.guessFiles(r.files(), model.FileSocket)
	case has("wait_for_more_packets"): // a datagram, or a Unix socket's connection
		c.kind = model.WaitPoll
		c.guessFiles(r.files(), model.FileSocket)
	case has("wait_woken"): // a TCP socket or a terminal, in either direction
		c.kind = model.WaitPoll
		c.guessFiles(r.files(), model.FileSocket, model.FileTerminal)
	case has("poll", "select"):
		c.kind = model.WaitPoll
		c.guessFiles(r.files(), model.FileSocket, model.FilePipe, model.FileFIFO)
	case has("futex"):
		c.kind = model.WaitFutex
	case has("nanosleep"):
		c.kind = model.WaitSleep
	case has("sigsuspend", "sys_pause"):
		c = call{kind: model.WaitSignal, endless: true}
	case has("sigtimedwait"):
		c.kind = model.WaitSignal
	}
	return c
}

// guessLock looks for the process's request in the system's list of locks. A request for
// an OFD lock has no pid there, so any on one of the process's files may be the one.
func (r *threadReader) guessLock() call {
	c := call{kind: model.WaitLock}
	for _, l := range readLocks() {
		if !l.pending || l.taker != r.pid && l.kind != model.LockOFD {
			continue
		}
		for _, d := range r.files().files {
			isNew := !slices.ContainsFunc(c.files, func(file waitedFile) bool { return file.object == d.object })
			if d.path != "" && d.object.inode == l.inode && (l.kind == model.LockPOSIX || len(d.locks) == 0) && isNew {
				c.lock = l.lock
				c.watch(d, false)
			}
		}
	}
	threads, _ := readNumbers(procDir(r.pid) + "/task")
	c.guessed = len(c.files) != 1 || len(threads) != 1 || c.lock.kind == model.LockOFD
	c.endless = !c.guessed
	return c
}
