package proclist

import (
	"bytes"
	"fmt"
	"strconv"
	"time"
)

// The fields of Linux's /proc/PID/stat, counted from the one after the name.
const (
	statState       = 0
	statParent      = 1
	statGroup       = 2
	statSession     = 3
	statFlags       = 6
	statUserTime    = 11
	statSystemTime  = 12
	statChildUser   = 13
	statChildSystem = 14
	statThreads     = 17
	statStart       = 19
	statResident    = 21
	statPending     = 28
	statExitSignal  = 35
	statFields      = 36
)

const (
	linuxTick     = 10 * time.Millisecond // USER_HZ is 100 wherever Go runs
	linuxExiting  = 0x4                   // PF_EXITING
	linuxSignaled = 0x400                 // PF_SIGNALED: it has taken a fatal signal
	linuxKill     = 1 << (9 - 1)          // SIGKILL in a set of signals
)

// stat is one task's record. State is that of the one thread, and UID is unset.
type stat struct {
	Process
	cpu         time.Duration
	childrenCPU time.Duration
	pages       uint64
	leader      bool // the first thread of its process
}

func decodeStat(data []byte) (stat, error) {
	// The name may hold anything, parentheses and newlines too.
	open, end := bytes.IndexByte(data, '('), bytes.LastIndexByte(data, ')')
	if open < 2 || end < open {
		return stat{}, badStat(data)
	}
	var fields [statFields][]byte
	rest := bytes.Trim(data[end+1:], " \n")
	for i := range fields {
		fields[i], rest, _ = bytes.Cut(rest, []byte{' '})
	}
	ok := len(fields[statState]) == 1
	number := func(field []byte) int64 {
		n, err := strconv.ParseInt(string(field), 10, 64)
		ok = ok && err == nil
		return n
	}
	s := stat{
		Process: Process{
			ID:      ID{PID: int(number(data[:open-1])), Start: uint64(number(fields[statStart]))},
			Parent:  int(number(fields[statParent])),
			Group:   int(number(fields[statGroup])),
			Session: int(number(fields[statSession])),
			Threads: int(number(fields[statThreads])),
			Name:    string(data[open+1 : end]),
		},
		cpu:         time.Duration(number(fields[statUserTime])+number(fields[statSystemTime])) * linuxTick,
		childrenCPU: time.Duration(number(fields[statChildUser])+number(fields[statChildSystem])) * linuxTick,
		pages:       uint64(max(number(fields[statResident]), 0)),
		leader:      number(fields[statExitSignal]) >= 0,
	}
	dying := number(fields[statFlags])&(linuxExiting|linuxSignaled) != 0 || number(fields[statPending])&linuxKill != 0
	if !ok {
		return stat{}, badStat(data)
	}
	if s.Group < 0 {
		return stat{}, ErrGone // it was reaped while the kernel wrote the line
	}
	if s.State = linuxState(fields[statState][0]); dying && s.State != Zombie {
		s.State = Exiting
	}
	return s, nil
}

func badStat(data []byte) error {
	return fmt.Errorf("malformed stat record %.400q", string(data))
}

func linuxState(letter byte) State {
	switch letter {
	case 'R':
		return Running
	case 'S', 'I', 'P':
		return Sleeping
	case 'D':
		return Blocked
	case 'T', 't':
		return Stopped
	case 'Z', 'X':
		return Zombie
	}
	return Unknown
}
