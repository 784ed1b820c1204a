package proclist

import (
	"fmt"
	"time"
)

// Offsets in FreeBSD's struct kinfo_proc, on 64-bit architectures.
const (
	kiSize        = 1088
	kiPID         = 72
	kiParent      = 76
	kiGroup       = 80
	kiSession     = 88
	kiUID         = 168
	kiResident    = 264
	kiRuntime     = 328
	kiStart       = 336
	kiChildTime   = 352
	kiFlags       = 368
	kiLockFlags   = 376
	kiState       = 388
	kiWait        = 411
	kiName        = 447
	kiTracer      = 576
	kiThreads     = 596
	kiThreadFlags = 1080
)

func decodeKiProc(r record) (kinfo, error) {
	if size := r.int32(0); size != kiSize {
		return kinfo{}, fmt.Errorf("%w: its records have %d bytes, and those of 64-bit FreeBSD %d", ErrUnreliable, size, kiSize)
	}
	return kinfo{
		Process: Process{
			ID:      ID{PID: r.int32(kiPID), Start: microseconds(r.uint64(kiStart), uint32(r.uint64(kiStart+8)))},
			Parent:  r.int32(kiParent),
			Group:   r.int32(kiGroup),
			Session: r.int32(kiSession),
			UID:     int(r.uint32(kiUID)),
			Threads: r.int32(kiThreads),
			State:   freebsdState(r),
			Name:    r.text(kiName, 20),
		},
		cpu:         time.Duration(r.uint64(kiRuntime)) * time.Microsecond,
		childrenCPU: time.Duration(microseconds(r.uint64(kiChildTime), uint32(r.uint64(kiChildTime+8)))) * time.Microsecond,
		pages:       r.uint64(kiResident),
		waitingIn:   r.text(kiWait, 9),
		tracer:      r.int32(kiTracer),
	}, nil
}

// freebsdState does not trust the state "stopped". Once a stop has been requested,
// the kernel reports it for any thread that is off the processor, even one that
// waits in the middle of a fork and will finish it.
func freebsdState(r record) State {
	const interruptWait, lockWait = 6, 7
	const waitsForLock, interruptible = 0x4, 0x8
	blocked := r.uint64(kiLockFlags)&waitsForLock != 0 || r[kiWait] != 0 && r.uint64(kiThreadFlags)&interruptible == 0
	switch state := bsdState(r[kiState], uint32(r.uint64(kiFlags))); {
	case state == Unknown && (r[kiState] == interruptWait || r[kiState] == lockWait),
		blocked && (state == Sleeping || state == Stopped):
		return Blocked
	default:
		return state
	}
}
