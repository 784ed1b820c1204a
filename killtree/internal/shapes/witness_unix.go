//go:build unix

package shapes

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// The files in a witness's directory.
const (
	presenceFile = "presence" // a FIFO that members write
	lifelineFile = "lifeline" // a FIFO that members read; data cuts it, as does its end
	rosterFile   = "roster"   // a member that needs waking locks the byte at its pid
)

// A post is the witness's end of the two FIFOs.
type post struct {
	presence int
	// standIn keeps the presence FIFO from ending before the root has opened it.
	standIn  int
	lifeline int
	buf      [4096]byte
}

func newPost(dir string) (*post, error) {
	p := &post{presence: -1, standIn: -1, lifeline: -1}
	err := os.WriteFile(filepath.Join(dir, rosterFile), nil, 0o600)
	if err == nil {
		p.presence, p.standIn, err = makeFIFO(filepath.Join(dir, presenceFile))
	}
	if err == nil {
		var reader int
		reader, p.lifeline, err = makeFIFO(filepath.Join(dir, lifelineFile))
		release(&reader)
	}
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func makeFIFO(path string) (r, w int, err error) {
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return -1, -1, err
	}
	if r, err = openFIFO(path, unix.O_RDONLY); err != nil {
		return -1, -1, err
	}
	w, err = openFIFO(path, unix.O_WRONLY)
	return r, w, err
}

// openFIFO goes around package os, whose poller misses a FIFO's end on macOS.
func openFIFO(path string, mode int) (int, error) {
	return unix.Open(path, mode|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
}

func release(fd *int) {
	if *fd >= 0 {
		unix.Close(*fd)
		*fd = -1
	}
}

func (p *post) stopExpecting() { release(&p.standIn) }

// cut keeps the FIFO open. With no writer, Linux would signal every member
// again each time that one of them closed it, which takes quadratic time.
func (p *post) cut() { flood(p.lifeline) }

// flood writes more than one byte, since a member that reads the lifeline takes one.
func flood(lifeline int) {
	_, _ = unix.Write(lifeline, make([]byte, 512)) // it may be full, or have no reader
}

func (p *post) close() {
	release(&p.lifeline)
	p.stopExpecting()
	release(&p.presence)
}

// read returns what has been written, waiting for it no longer than wait.
func (p *post) read(wait time.Duration) (data []byte, ended bool) {
	if runtime.GOOS == "darwin" {
		wait = min(wait, time.Millisecond) // its poll may sleep through the end
	}
	if wait > 0 {
		// However poll ends, the read tells the truth.
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(p.presence), Events: unix.POLLIN}}, int(wait.Milliseconds()))
	}
	n, err := unix.Read(p.presence, p.buf[:])
	return p.buf[:max(n, 0)], n == 0 && err == nil
}

// nudge wakes the members that are stopped. It reports whether any may be left,
// which on Unix the pipe alone decides.
func nudge(dir string) bool {
	// On Linux, the kernel sends SIGCONT each time that the lifeline is written.
	if fd, err := openFIFO(filepath.Join(dir, lifelineFile), unix.O_WRONLY); err == nil {
		flood(fd)
		unix.Close(fd)
	}
	if roster, err := os.OpenFile(filepath.Join(dir, rosterFile), os.O_RDWR, 0); err == nil {
		defer roster.Close()
		wakeHolders(roster, 0, 1<<31)
	}
	return true
}

// wakeHolders sends SIGCONT to whoever holds a lock in a range of the roster.
// A lock dies with its process, so the pid is a member's.
func wakeHolders(roster *os.File, from, to int64) {
	for from < to {
		lock := unix.Flock_t{Type: unix.F_WRLCK, Start: from, Len: to - from}
		if unix.FcntlFlock(roster.Fd(), unix.F_GETLK, &lock) != nil || lock.Type == unix.F_UNLCK {
			return
		}
		if lock.Pid > 1 {
			_ = unix.Kill(int(lock.Pid), unix.SIGCONT) // it may have just left
		}
		wakeHolders(roster, from, lock.Start)
		from = max(from, lock.Start) + 1
	}
}

// A tie is a member's end of the two FIFOs.
type tie struct {
	presence *os.File
	lifeline int
	roster   *os.File
}

func newTie(o orders) (*tie, error) {
	fd := int(o.pipes.presence)
	if o.layer == rootLayer {
		var err error
		if fd, err = openBlocking(filepath.Join(o.witness, presenceFile), unix.O_WRONLY); err != nil {
			return nil, err
		}
	}
	t := &tie{presence: os.NewFile(uintptr(fd), presenceFile)}
	var err error
	if t.roster, err = os.OpenFile(filepath.Join(o.witness, rosterFile), os.O_RDWR, 0); err == nil {
		// Without the lock a member can still do everything but be woken.
		_ = unix.FcntlFlock(t.roster.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK, Start: int64(os.Getpid()), Len: 1})
	}
	if t.lifeline, err = openFIFO(filepath.Join(o.witness, lifelineFile), unix.O_RDONLY); err != nil {
		return nil, orCut(err)
	}
	// Polling would never tell of a writer that left before the FIFO was opened.
	if t.isCut() {
		send(t.presence, present, os.Getpid())
		return nil, errCut
	}
	return t, nil
}

func openBlocking(path string, mode int) (int, error) {
	fd, err := openFIFO(path, mode)
	if err != nil {
		return -1, orCut(err)
	}
	return fd, unix.SetNonblock(fd, false)
}

// orCut recognises the errors that mean that the witness has gone.
func orCut(err error) error {
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENXIO) {
		return errCut
	}
	return os.NewSyscallError("opening the witness's FIFO", err)
}

// isCut reads without blocking, which on every system tells a FIFO with no writer.
func (t *tie) isCut() bool {
	_, err := unix.Read(t.lifeline, make([]byte, 1))
	return !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR)
}

// rereadSeconds is how often a member reads a lifeline that poll calls quiet.
const rereadSeconds = 1

// waitForCut never blocks in a read. On NetBSD the first read that meets the end
// of a FIFO clears it, and every other read or poll sleeps on. So members poll,
// which leaves the end for the rest, and read now and then in case one took it.
func (t *tie) waitForCut() {
	for {
		fds := []unix.PollFd{{Fd: int32(t.lifeline), Events: unix.POLLIN}}
		n, err := unix.Poll(fds, rereadSeconds*1000)
		if err == nil && n > 0 && fds[0].Revents&(unix.POLLIN|unix.POLLHUP) != 0 || t.isCut() {
			return
		}
	}
}
