//go:build amd64 || arm64 || loong64 || riscv64

package waits

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/atf/model"
)

// decode reads the arguments of a system call. Its kind is WaitOther if the call is not one that waits.
func (r *threadReader) decode(in registers) call {
	a := in.args
	switch in.number {
	case unix.SYS_READ, unix.SYS_READV, unix.SYS_PREAD64, unix.SYS_RECVFROM, unix.SYS_RECVMSG, unix.SYS_RECVMMSG:
		return r.onFile(model.WaitRead, a[0])
	case unix.SYS_WRITE, unix.SYS_WRITEV, unix.SYS_PWRITE64, unix.SYS_SENDTO, unix.SYS_SENDMSG, unix.SYS_SENDMMSG:
		return r.onFile(model.WaitWrite, a[0])
	case unix.SYS_ACCEPT, unix.SYS_ACCEPT4:
		return r.onFile(model.WaitAccept, a[0])
	case unix.SYS_CONNECT:
		c := r.onFile(model.WaitConnect, a[0])
		if address := r.peek(a[1], min(a[2], unix.SizeofSockaddrUnix)); len(address) > 2 && binary.NativeEndian.Uint16(address) == unix.AF_UNIX {
			c.address = unixName(address[2:])
		}
		return c
	case unix.SYS_OPENAT:
		return r.open(int32(a[0]), a[1], a[2])
	case unix.SYS_WAIT4:
		pid := int(int32(a[0]))
		return r.child(max(pid, 0), choose(pid < -1, -pid, 0))
	case unix.SYS_WAITID:
		return r.waitID(a[0], int(int32(a[1])))
	case unix.SYS_FLOCK:
		c := r.onFile(model.WaitLock, a[0])
		c.lock = lock{kind: model.LockFlock, shared: a[1]&unix.LOCK_SH != 0, last: math.MaxInt64}
		return c
	case unix.SYS_FCNTL:
		return r.fcntl(a[0], int32(a[1]), a[2])
	case unix.SYS_PPOLL:
		return r.limited(r.poll(a[0], a[1]), a[2])
	case unix.SYS_PSELECT6:
		return r.limited(r.selectOn(a), a[4])
	case unix.SYS_EPOLL_PWAIT:
		return limitedInMilliseconds(r.epoll(a[0]), a[3])
	case unix.SYS_EPOLL_PWAIT2:
		return r.limited(r.epoll(a[0]), a[3])
	case unix.SYS_FUTEX:
		return r.futex(a)
	case unix.SYS_NANOSLEEP:
		return r.limited(call{kind: model.WaitSleep}, a[0])
	case unix.SYS_CLOCK_NANOSLEEP:
		c := r.limited(call{kind: model.WaitSleep}, a[2])
		return choose(a[1]&unix.TIMER_ABSTIME != 0, untilMoment(c, int32(a[0])), c)
	case unix.SYS_RT_SIGSUSPEND:
		return call{kind: model.WaitSignal, endless: true}
	case unix.SYS_RT_SIGTIMEDWAIT:
		// The signals need no handler, so nothing shows whether a timer's is among them.
		return r.limited(call{kind: model.WaitSignal}, a[2])
	}
	return r.decodeOld(in)
}

// peek returns as many of the bytes at an address as can be read.
func (r *threadReader) peek(address, size uint64) []byte {
	buffer := make([]byte, size)
	n, _ := r.memory.ReadAt(buffer, int64(address))
	return buffer[:n]
}

func peekValue[T unix.Timespec | lockRequest | pthreadMutex](r *threadReader, address uint64) (value T, ok bool) {
	_, err := binary.Decode(r.peek(address, uint64(binary.Size(value))), binary.NativeEndian, &value)
	return value, err == nil
}

// limited adds the timeout in the timespec at an address, unless that is nil.
func (r *threadReader) limited(c call, address uint64) call {
	if address != 0 {
		const century = 100 * 365 * 24 * 3600 // "sleep infinity" would overflow
		if t, ok := peekValue[unix.Timespec](r, address); ok && t.Sec < century {
			c.timeout = time.Duration(t.Nano())
		}
		c.endless = false
	}
	return c
}

func limitedInMilliseconds(c call, argument uint64) call {
	if timeout := int32(argument); timeout >= 0 {
		c.endless, c.timeout = false, time.Duration(timeout)*time.Millisecond
	}
	return c
}

// untilMoment takes a call's timeout as a reading of a clock.
func untilMoment(c call, clock int32) call {
	var now unix.Timespec
	if unix.ClockGettime(clock, &now) == nil {
		c.remaining = max(0, c.timeout-time.Duration(now.Nano()))
	}
	c.timeout = 0
	return c
}

func (r *threadReader) onFile(kind model.WaitKind, fd uint64) call {
	c := call{kind: kind, endless: true}
	r.watch(&c, int(int32(fd)), kind == model.WaitWrite)
	return c
}

func (r *threadReader) watch(c *call, fd int, writing bool) {
	if len(c.files) == maxWatched {
		c.moreFiles++
	} else if d, err := readDescriptor(r.dir, fd, selection{all: true}); err == nil {
		c.watch(d, writing)
	} else {
		c.endless = false
	}
}

func (r *threadReader) open(dirFD int32, address, flags uint64) call {
	name, _, ended := bytes.Cut(r.peek(address, unix.PathMax), []byte{0})
	if !ended {
		return call{}
	}
	d, from := descriptor{fd: -1, path: string(name)}, "/fd/"+strconv.Itoa(int(dirFD))
	if strings.HasPrefix(d.path, "/") {
		from = "/root"
	} else if dirFD == unix.AT_FDCWD {
		from = "/cwd"
	}
	if d.identify(r.dir + from + "/" + d.path); d.object == (object{}) && r.guess(readText(r.dir+"/wchan")).kind == model.WaitOpen {
		d.kind = model.FileFIFO // it has been removed, or its path means something else to us
	}
	return call{kind: model.WaitOpen, endless: d.object.kind == model.FileFIFO, files: []waitedFile{{d, flags&unix.O_ACCMODE != unix.O_RDONLY}}}
}

// child returns a wait for one child, for a group of them, or for any.
func (r *threadReader) child(pid, group int) call {
	if r.nested {
		pid, group = 0, 0
	}
	return call{kind: model.WaitChild, endless: true, target: pid, group: group}
}

func (r *threadReader) waitID(kind uint64, id int) call {
	if kind == unix.P_PIDFD {
		d, _ := readDescriptor(r.dir, id, selection{all: true})
		return call{kind: model.WaitChild, endless: true, target: d.pid}
	}
	return r.child(choose(kind == unix.P_PID, id, 0), choose(kind == unix.P_PGID, id, 0))
}

// A lockRequest is the start of a struct flock, with its padding.
type lockRequest struct {
	Type, Whence int16
	_            int32
	Start, Len   int64
}

func (r *threadReader) fcntl(fd uint64, command int32, address uint64) call {
	if command != unix.F_SETLKW && command != unix.F_OFD_SETLKW {
		return call{}
	}
	c := r.onFile(model.WaitLock, fd)
	request, ok := peekValue[lockRequest](r, address)
	if !ok || len(c.files) == 0 {
		return call{}
	}
	start := request.Start
	switch request.Whence {
	case unix.SEEK_CUR:
		start += c.files[0].position
	case unix.SEEK_END:
		start += c.files[0].size
	}
	c.lock = lock{kind: choose(command == unix.F_SETLKW, model.LockPOSIX, model.LockOFD), shared: request.Type == unix.F_RDLCK, first: start, last: math.MaxInt64}
	if request.Len > 0 {
		c.lock.last = start + request.Len - 1
	} else if request.Len < 0 {
		c.lock.first, c.lock.last = start+request.Len, start-1
	}
	return c
}

// pollOn returns a wait for any of entries. With none at all, it is a way to sleep.
func (r *threadReader) pollOn(entries []pollEntry, complete bool) call {
	c := call{kind: choose(len(entries) == 0 && complete, model.WaitSleep, model.WaitPoll), endless: complete}
	for _, entry := range entries {
		r.watch(&c, entry.fd, entry.events&(unix.POLLIN|unix.POLLOUT) == unix.POLLOUT)
	}
	for i, file := range c.files {
		// Event loops ask for both directions, also of a pipe that has only one.
		c.files[i].writing = file.writes && (file.writing || !file.reads)
	}
	return c
}

func (r *threadReader) poll(address, count uint64) call {
	const size = 8 // of a struct pollfd
	count = uint64(uint32(count))
	raw := r.peek(address, size*min(count, maxDescriptors))
	var entries []pollEntry
	for rest := raw; len(rest) >= size; rest = rest[size:] {
		if fd := int32(binary.NativeEndian.Uint32(rest)); fd >= 0 {
			entries = append(entries, pollEntry{int(fd), uint64(binary.NativeEndian.Uint16(rest[4:]))})
		}
	}
	return r.pollOn(entries, uint64(len(raw)) == size*count)
}

// selectOn relies on the byte order of the machines that this file is built for.
func (r *threadReader) selectOn(a [6]uint64) call {
	var entries []pollEntry
	count := uint64(uint32(a[0]))
	complete := true
	for i, events := range []uint64{unix.POLLIN, unix.POLLOUT, unix.POLLPRI} {
		if a[i+1] == 0 {
			continue
		}
		set := r.peek(a[i+1], (min(count, maxDescriptors)+7)/8)
		complete = complete && uint64(len(set))*8 >= count
		for fd := range min(int(count), 8*len(set)) {
			if set[fd/8]&(1<<(fd%8)) != 0 {
				entries = append(entries, pollEntry{fd, events})
			}
		}
	}
	return r.pollOn(entries, complete)
}

// epoll is never taken as endless: any thread or process that has the set can add to it,
// and the numbers in it may since have been given to other files.
func (r *threadReader) epoll(fd uint64) call {
	return r.pollOn(parseFDInfo(readText(r.dir+"/fdinfo/"+strconv.Itoa(int(int32(fd))))).watched, false)
}

// A pthreadMutex is the start of glibc's pthread_mutex_t.
type pthreadMutex struct{ Lock, Count, Owner, Users, Kind uint32 }

// futex recognises glibc's mutexes and joins. The target that it gives counts only if it
// is a thread of the same process.
func (r *threadReader) futex(a [6]uint64) call {
	const (
		wait, lockPI, waitBitset = 0, 6, 9
		private, realTime        = 128, 256
		contended, kindBits      = 2, 0x3ff
	)
	operation, expected := uint32(a[1])&^(private|realTime), uint32(a[2])
	c := r.limited(call{kind: model.WaitFutex, endless: true, private: a[1]&private != 0}, a[3])
	if operation != wait {
		c = untilMoment(c, choose[int32](a[1]&realTime != 0 || operation == lockPI, unix.CLOCK_REALTIME, unix.CLOCK_MONOTONIC))
	}
	mutex, ok := peekValue[pthreadMutex](r, a[0])
	switch {
	case operation != wait && operation != waitBitset && operation != lockPI:
		c.endless, c.remaining = false, 0
	case !ok || r.nested:
	case (mutex.Lock == contended || mutex.Lock&(1<<30-1) == mutex.Owner) && mutex.Owner != 0 && mutex.Users > 0 && mutex.Kind&^kindBits == 0:
		c.kind, c.target = model.WaitMutex, int(mutex.Owner)
	case !c.private && expected == mutex.Lock && expected > contended:
		// The kernel clears the word that holds a thread's id when the thread ends.
		c.kind, c.target = model.WaitJoin, int(expected)
	}
	return c
}
