package proclist

import (
	"fmt"
	"time"
)

// Offsets in FreeBSD's struct kinfo_proc, on 64-bit architectures.
const (
	kiSize     = 1088
	kiPID      = 72
	kiParent   = 76
	kiGroup    = 80
	kiSession  = 88
	kiUID      = 168
	kiResident = 264
	kiRuntime  = 328
	kiStart    = 336
	kiFlags    = 368
	kiState    = 388
	kiWait     = 411
	kiName     = 447
	kiThreads  = 596
)

func decodeKiProc(r record) (kinfo, error) {
	if size := r.int32(0); size != kiSize {
		return kinfo{}, fmt.Errorf("%w: its records have %d bytes, and those of 64-bit FreeBSD %d", ErrUnreliable, size, kiSize)
	}
	const interruptWait, lockWait = 6, 7
	state := bsdState(r[kiState], uint32(r.uint64(kiFlags)))
	if state == Unknown && (r[kiState] == interruptWait || r[kiState] == lockWait) {
		state = Blocked
	}
	return kinfo{
		Process: Process{
			ID:      ID{PID: r.int32(kiPID), Start: microseconds(r.uint64(kiStart), uint32(r.uint64(kiStart+8)))},
			Parent:  r.int32(kiParent),
			Group:   r.int32(kiGroup),
			Session: r.int32(kiSession),
			UID:     int(r.uint32(kiUID)),
			Threads: r.int32(kiThreads),
			State:   state,
			Name:    r.text(kiName, 20),
		},
		cpu:       time.Duration(r.uint64(kiRuntime)) * time.Microsecond,
		pages:     r.uint64(kiResident),
		waitingIn: r.text(kiWait, 9),
	}, nil
}
