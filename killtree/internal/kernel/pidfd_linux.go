package kernel

import (
	"errors"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A pidfd refers to one process, and never to a later owner of its pid.
type pidfd struct{ fd int }

var pidfdCount atomic.Int64

// maxPidfds is how many pidfds may be open at once. It leaves descriptors for
// reading /proc and for the host program; further processes are signalled by pid.
// It is 0 unless a pidfd is seen to work, since sandboxes filter these calls.
var maxPidfds = sync.OnceValue(func() int64 {
	fd, err := unix.PidfdOpen(unix.Getpid(), 0)
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	var limit unix.Rlimit
	if unix.PidfdSendSignal(fd, 0, nil, 0) != nil || unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil {
		return 0
	}
	return int64(min(limit.Cur, 1<<20) / 4)
})

func openPidfd(pid int) *pidfd {
	if PidFD.Disabled() || pidfdCount.Load() >= maxPidfds() {
		return nil
	}
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return nil
	}
	if pidfdCount.Add(1) == manyPidfds {
		growDescriptorTable(fd)
	}
	return &pidfd{fd}
}

// manyPidfds is where a process's first table of 64 descriptors is about to fill.
const manyPidfds = 40

// growDescriptorTable makes room for a large tree in one step. Left to itself the
// kernel doubles the table, and each time waits some 10 ms for the other threads.
func growDescriptorTable(open int) {
	if high, err := unix.FcntlInt(uintptr(open), unix.F_DUPFD_CLOEXEC, int(min(maxPidfds(), 4000))); err == nil {
		unix.Close(high)
	}
}

func (p *pidfd) signal(signal syscall.Signal) error {
	return unix.PidfdSendSignal(p.fd, signal, nil, 0)
}

// await relies on a pidfd turning readable when the last thread has exited.
func (p *pidfd) await(deadline time.Time) bool {
	for {
		timeout := unix.NsecToTimespec(max(0, time.Until(deadline).Nanoseconds()))
		ready, err := unix.Ppoll([]unix.PollFd{{Fd: int32(p.fd), Events: unix.POLLIN}}, &timeout, nil)
		if !errors.Is(err, unix.EINTR) {
			return ready > 0
		}
	}
}

func (p *pidfd) close() {
	unix.Close(p.fd)
	pidfdCount.Add(-1)
}

// pause bypasses Go's timers, which round a short sleep up to a millisecond.
func pause(d time.Duration) {
	interval := unix.NsecToTimespec(d.Nanoseconds())
	_ = unix.Nanosleep(&interval, nil) // every caller looks again and may pause again
}
