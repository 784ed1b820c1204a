package proclist

import "time"

// Offsets in NetBSD's struct kinfo_proc2, the same on every architecture.
const (
	proc2Size        = 680
	proc2Flags       = 112
	proc2PID         = 116
	proc2Parent      = 120
	proc2Session     = 124
	proc2Group       = 128
	proc2UID         = 136
	proc2ThreadState = 360
	proc2Name        = 368
	proc2Wait        = 392
	proc2Resident    = 432
	proc2TimesValid  = 448
	proc2Start       = 456
	proc2UserTime    = 464
	proc2SystemTime  = 472
	proc2ChildTime   = 592
	proc2Threads     = 616
	proc2Unstopped   = 624
	proc2State       = 632
)

func decodeProc2(r record) (kinfo, error) {
	k := kinfo{
		Process: Process{
			ID:      ID{PID: r.int32(proc2PID)},
			Parent:  r.int32(proc2Parent),
			Group:   r.int32(proc2Group),
			Session: r.int32(proc2Session),
			UID:     int(r.uint32(proc2UID)),
			Threads: int(r.uint64(proc2Threads)),
			State:   netbsdState(r),
			Name:    r.text(proc2Name, 24),
		},
		pages:     uint64(r.uint32(proc2Resident)),
		waitingIn: r.text(proc2Wait, 8),
	}
	// There are no times for a zombie, or while the process's lock is held.
	if r.uint64(proc2TimesValid) != 0 {
		timeval := func(at int) uint64 { return microseconds(uint64(r.uint32(at)), r.uint32(at+4)) }
		k.Start = timeval(proc2Start)
		k.cpu = time.Duration(timeval(proc2UserTime)+timeval(proc2SystemTime)) * time.Microsecond
		k.childrenCPU = time.Duration(timeval(proc2ChildTime)) * time.Microsecond
	}
	return k, nil
}

// clearCopiedTimes corrects a table. NetBSD fills all its records in one buffer
// and does not clear it. So a process in an exec or an exit, whose times it
// withholds, shows the times of the record before. A record that is asked for by
// pid is right.
func clearCopiedTimes(all []kinfo) {
	for i := len(all) - 1; i > 0; i-- {
		if k, before := &all[i], all[i-1]; k.Start == before.Start && k.cpu == before.cpu && k.pages == before.pages {
			k.Start, k.cpu = 0, 0
		}
	}
}

// netbsdState goes by the process's state. That of its busiest thread uses the
// same numbers differently: 3 is asleep there, and dying here.
func netbsdState(r record) State {
	const active, dying, dead = 2, 3, 6
	switch r.uint64(proc2State) {
	case bsdCreating:
		return Running
	case active:
		return netbsdThreadState(r)
	case bsdStopped:
		if r.uint64(proc2Unstopped) == 0 {
			return Stopped
		}
		// It is marked first, and its threads stop when they next run.
		if netbsdThreadState(r) == Blocked {
			return Blocked
		}
		return Running
	case dying:
		return Exiting
	case bsdZombie, dead:
		return Zombie
	}
	return Unknown
}

func netbsdThreadState(r record) State {
	const interruptible = 0x80
	switch {
	// A record without times has nothing of any thread either.
	case r[proc2ThreadState] != bsdSleeping || r.uint64(proc2TimesValid) == 0:
		return Running
	case r.uint32(proc2Flags)&interruptible == 0:
		return Blocked
	}
	return Sleeping
}
