package kernel

import (
	"errors"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A pin is a pidfd.
type pin struct{ fd int }

var pinsHeld atomic.Int64

// pinAllowance is how many pidfds may be open at once. It leaves descriptors
// for reading /proc and for the host program; processes past it go unpinned.
// It is 0 unless a pidfd is seen to work, since sandboxes filter these calls.
var pinAllowance = sync.OnceValue(func() int64 {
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

func pinProcess(pid int) *pin {
	if PidFD.Disabled() || pinsHeld.Load() >= pinAllowance() {
		return nil
	}
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return nil
	}
	if pinsHeld.Add(1) == manyPins {
		growDescriptorTable(fd)
	}
	return &pin{fd}
}

// manyPins is where a process's first table of 64 descriptors is about to fill.
const manyPins = 40

// growDescriptorTable makes room for a large tree in one step. Left to itself the
// kernel doubles the table, and each time waits some 10 ms for the other threads.
func growDescriptorTable(open int) {
	if high, err := unix.FcntlInt(uintptr(open), unix.F_DUPFD_CLOEXEC, int(min(pinAllowance(), 4000))); err == nil {
		unix.Close(high)
	}
}

func (p *pin) signal(signal syscall.Signal) error {
	return unix.PidfdSendSignal(p.fd, signal, nil, 0)
}

// await relies on a pidfd turning readable when the last thread has exited.
func (p *pin) await(deadline time.Time) bool {
	for {
		timeout := unix.NsecToTimespec(max(0, time.Until(deadline).Nanoseconds()))
		ready, err := unix.Ppoll([]unix.PollFd{{Fd: int32(p.fd), Events: unix.POLLIN}}, &timeout, nil)
		if !errors.Is(err, unix.EINTR) {
			return ready > 0
		}
	}
}

func (p *pin) close() {
	unix.Close(p.fd)
	pinsHeld.Add(-1)
}

// pause bypasses Go's timers, which round a short sleep up to a millisecond.
func pause(d time.Duration) {
	interval := unix.NsecToTimespec(d.Nanoseconds())
	_ = unix.Nanosleep(&interval, nil) // every caller looks again and may pause again
}
