//go:build linux || netbsd || freebsd

package shapes

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ballastSize is the memory that a storm carries. Copying its page tables keeps
// a fork in the kernel long enough for a careless SIGSTOP to overlap it.
const ballastSize = 32 << 20

// Restless members go at full speed for a while and then slow down, so that a
// tree that nobody kills uses up neither the processors nor the pids.
const (
	frenzySeconds = 3
	frenzyNanos   = 150_000
	calmNanos     = 20_000_000
)

// expiryMargin is how many seconds after the deadline the kernel ends a member.
const expiryMargin = 2

// prepare gives this Go process what every bare fork has: even if it is stopped,
// it is woken when the lifeline is cut, and ended at the deadline.
func (m *member) prepare() {
	if !canFork || m.Portable {
		return
	}
	var now unix.Timespec
	readClock(&now)
	seconds, _ := now.Unix()
	bare.tree = m.tree
	bare.calmFrom = seconds + frenzySeconds + 1
	bare.deadline = seconds + m.deadline - time.Now().Unix()
	bare.expiry.value = unix.NsecToTimespec((bare.deadline + expiryMargin) * int64(time.Second))
	bare.presence, bare.lifeline = -1, -1
	if m.tie != nil {
		bare.presence, bare.lifeline = int(m.tie.presence.Fd()), m.tie.lifeline
	}
	m.prepareNative()
	if m.role().traits&deaf == 0 {
		restoreDefault(unix.SIGTERM) // Go's handler would have to run before the process died
	}
	arm()
}

// fork starts a member that is a bare fork of this process.
func (m *member) fork(at place) (int, error) {
	if !bare.ready {
		bare.ready = true
		bare.arrivals = int(m.arrivals.Fd())
		withholdHeap()
		if m.tree[at.layer].act == storm {
			if err := loadBallast(); err != nil {
				return 0, err
			}
		}
	}
	bare.next = at
	pid := forkFromGo()
	if pid < 0 {
		return 0, os.NewSyscallError("fork", unix.Errno(-pid))
	}
	return pid, nil
}

func loadBallast() error {
	b, err := unix.Mmap(-1, 0, ballastSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return os.NewSyscallError("mmap", err)
	}
	refuseHugePages(b)
	for i := 0; i < len(b); i += os.Getpagesize() {
		b[i] = 1
	}
	bare.ballast = uintptr(unsafe.Pointer(&b[0]))
	return nil
}
