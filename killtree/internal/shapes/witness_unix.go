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
	witnessPipeFile = "pipe"     // a FIFO that members write
	lifelineFile    = "lifeline" // a FIFO that members read; data cuts it, as does its end
	pidLocksFile    = "pidlocks" // a member that needs waking locks the byte at its pid
)

// A witnessConn is the witness's end of the two FIFOs.
type witnessConn struct {
	witnessPipe int
	// placeholder is a writer that keeps the pipe from ending before the root has opened it.
	placeholder int
	lifeline    int
	buf         [4096]byte
}

func newWitnessConn(dir string) (*witnessConn, error) {
	c := &witnessConn{witnessPipe: -1, placeholder: -1, lifeline: -1}
	err := os.WriteFile(filepath.Join(dir, pidLocksFile), nil, 0o600)
	if err == nil {
		c.witnessPipe, c.placeholder, err = makeFIFO(filepath.Join(dir, witnessPipeFile))
	}
	if err == nil {
		var reader int
		reader, c.lifeline, err = makeFIFO(filepath.Join(dir, lifelineFile))
		closeIfOpen(&reader)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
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

// openFIFO avoids package os, whose poller misses a FIFO's end on macOS.
func openFIFO(path string, mode int) (int, error) {
	return unix.Open(path, mode|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
}

func closeIfOpen(fd *int) {
	if *fd >= 0 {
		unix.Close(*fd)
		*fd = -1
	}
}

func (c *witnessConn) stopWaitingForRoot() { closeIfOpen(&c.placeholder) }

// cut keeps the FIFO open. With no writer, Linux would signal every member
// again each time that one of them closed it, which takes quadratic time.
func (c *witnessConn) cut() { writeLifeline(c.lifeline) }

// writeLifeline writes many bytes, since each member that reads the lifeline takes one.
func writeLifeline(lifeline int) {
	_, _ = unix.Write(lifeline, make([]byte, 512)) // it may be full, or have no reader
}

func (c *witnessConn) close() {
	closeIfOpen(&c.lifeline)
	c.stopWaitingForRoot()
	closeIfOpen(&c.witnessPipe)
}

// read returns what has been written, waiting for it no longer than wait.
func (c *witnessConn) read(wait time.Duration) (data []byte, ended bool) {
	if runtime.GOOS == "darwin" {
		wait = min(wait, time.Millisecond) // its poll may sleep through the end
	}
	if wait > 0 {
		// The read does not block, so poll's result is not needed.
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(c.witnessPipe), Events: unix.POLLIN}}, int(wait.Milliseconds()))
	}
	n, err := unix.Read(c.witnessPipe, c.buf[:])
	return c.buf[:max(n, 0)], n == 0 && err == nil
}

// wakeStopped wakes the members that are stopped. It reports whether any member may
// be left. On Unix that is always true, since only the pipe's end shows otherwise.
func wakeStopped(dir string) bool {
	// On Linux, the kernel sends SIGCONT each time that the lifeline is written.
	if fd, err := openFIFO(filepath.Join(dir, lifelineFile), unix.O_WRONLY); err == nil {
		writeLifeline(fd)
		unix.Close(fd)
	}
	if pidLocks, err := os.OpenFile(filepath.Join(dir, pidLocksFile), os.O_RDWR, 0); err == nil {
		defer pidLocks.Close()
		wakeLockHolders(pidLocks, 0, 1<<31)
	}
	return true
}

// wakeLockHolders sends SIGCONT to each process that holds a lock in a range of the
// file. A lock is released when its process dies, so the pid is a member's.
func wakeLockHolders(pidLocks *os.File, from, to int64) {
	for from < to {
		lock := unix.Flock_t{Type: unix.F_WRLCK, Start: from, Len: to - from}
		if unix.FcntlFlock(pidLocks.Fd(), unix.F_GETLK, &lock) != nil || lock.Type == unix.F_UNLCK {
			return
		}
		if lock.Pid > 1 {
			_ = unix.Kill(int(lock.Pid), unix.SIGCONT) // it may have just exited
		}
		wakeLockHolders(pidLocks, from, lock.Start)
		from = max(from, lock.Start) + 1
	}
}

// A memberConn is a member's end of the two FIFOs.
type memberConn struct {
	witnessPipe *os.File
	lifeline    int
	pidLocks    *os.File
}

func newMemberConn(a memberArgs) (*memberConn, error) {
	fd := int(a.pipes.witnessPipe)
	if a.layer == rootLayer {
		var err error
		if fd, err = openBlocking(filepath.Join(a.witness, witnessPipeFile), unix.O_WRONLY); err != nil {
			return nil, err
		}
	}
	c := &memberConn{witnessPipe: os.NewFile(uintptr(fd), witnessPipeFile)}
	var err error
	if c.pidLocks, err = os.OpenFile(filepath.Join(a.witness, pidLocksFile), os.O_RDWR, 0); err == nil {
		// Without the lock a member can still do everything but be woken.
		_ = unix.FcntlFlock(c.pidLocks.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK, Start: int64(os.Getpid()), Len: 1})
	}
	if c.lifeline, err = openFIFO(filepath.Join(a.witness, lifelineFile), unix.O_RDONLY); err != nil {
		return nil, orCut(err)
	}
	// Polling would never tell of a writer that left before the FIFO was opened.
	if c.isCut() {
		send(c.witnessPipe, msgAlive, os.Getpid())
		return nil, errCut
	}
	return c, nil
}

func openBlocking(path string, mode int) (int, error) {
	fd, err := openFIFO(path, mode)
	if err != nil {
		return -1, orCut(err)
	}
	return fd, unix.SetNonblock(fd, false)
}

// orCut turns the errors that mean that the witness has gone into errCut.
func orCut(err error) error {
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENXIO) {
		return errCut
	}
	return os.NewSyscallError("opening the witness's FIFO", err)
}

// isCut reads without blocking, which on every system detects a FIFO with no writer.
func (c *memberConn) isCut() bool {
	_, err := unix.Read(c.lifeline, make([]byte, 1))
	return !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR)
}

// rereadSeconds is how often a member reads the lifeline while poll reports nothing.
const rereadSeconds = 1

// waitForCut never blocks in a read. On NetBSD the first read that meets the end
// of a FIFO clears it, and every other read or poll sleeps on. So members poll,
// which leaves the end for the rest, and read now and then in case one took it.
func (c *memberConn) waitForCut() {
	for {
		fds := []unix.PollFd{{Fd: int32(c.lifeline), Events: unix.POLLIN}}
		n, err := unix.Poll(fds, rereadSeconds*1000)
		if err == nil && n > 0 && fds[0].Revents&(unix.POLLIN|unix.POLLHUP) != 0 || c.isCut() {
			return
		}
	}
}
