package evidence

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// ProcInfo is macOS's proc_info system call. It returns how many bytes it has
// filled, and proclist.ErrGone for a pid that is free.
type ProcInfo func(call, pid, flavor, arg int, buffer []byte) (filled int, err error)

// The calls of proc_info, their flavors, and the layouts of their answers.
const (
	callListPIDs = 1
	allPIDs      = 1 // PROC_ALL_PIDS, which goes in place of the pid
	pidSize      = 4

	callPIDInfo       = 2
	flavorDescriptors = 1 // PROC_PIDLISTFDS: an array of struct proc_fdinfo
	descriptorSize    = 8
	descriptorType    = 4
	typePipe          = 6

	flavorIDs        = 17 // PROC_PIDUNIQIDENTIFIERINFO: struct proc_uniqidentifierinfo
	withZombies      = 1
	idsSize          = 56
	idsUnique        = 16
	idsParentUnique  = 24
	idsVersion       = 32
	idsParentVersion = 36

	callDescriptorInfo = 3
	flavorPipe         = 6 // PROC_PIDFDPIPEINFO: struct pipe_fdinfo
	pipeSize           = 184
	pipeHandle         = 160
	pipePeer           = 168
)

// ids are the kernel's names for a process and its parent.
type ids struct {
	// unique counts forks. It is never reused, and an exec keeps it.
	unique uint64
	// parentUnique outlasts the parent. But from macOS 13 an exec replaces it with that
	// of the parent of the moment, which for an orphan is launchd.
	parentUnique uint64
	// version counts forks and execs, and each exec gives the process a new one.
	version uint32
	// parentVersion is the parent's version at the fork, and never changes. Before
	// macOS 15.4 it is 0.
	parentVersion uint32
}

func (info ProcInfo) idsOf(pid int) (ids, error) {
	record, err := info.record(callPIDInfo, pid, flavorIDs, withZombies, idsSize)
	if err != nil {
		return ids{}, err
	}
	return ids{
		unique:        binary.NativeEndian.Uint64(record[idsUnique:]),
		parentUnique:  binary.NativeEndian.Uint64(record[idsParentUnique:]),
		version:       binary.NativeEndian.Uint32(record[idsVersion:]),
		parentVersion: binary.NativeEndian.Uint32(record[idsParentVersion:]),
	}, nil
}

// pids lists every process, zombies too. The kernel does that under one lock.
func (info ProcInfo) pids() ([]int, error) {
	const usual = 2048
	data, err := info.array(callListPIDs, allPIDs, 0, pidSize, usual)
	pids := make([]int, 0, len(data)/pidSize)
	for ; len(data) > 0; data = data[pidSize:] {
		if pid := int32At(data, 0); pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

// PipesOf is a [PipeLister]. The kernel answers only for the caller's own user.
func (info ProcInfo) PipesOf(pid int) ([]PipeEnd, error) {
	const usual = 256
	data, err := info.array(callPIDInfo, pid, flavorDescriptors, descriptorSize, usual)
	var ends []PipeEnd
	for ; len(data) > 0; data = data[descriptorSize:] {
		if int32At(data, descriptorType) != typePipe {
			continue
		}
		fd := int32At(data, 0)
		// It may have been closed since it was listed.
		if record, err := info.record(callDescriptorInfo, pid, flavorPipe, fd, pipeSize); err == nil {
			ends = append(ends, PipeEnd{
				FD:     fd,
				Handle: binary.NativeEndian.Uint64(record[pipeHandle:]),
				Peer:   binary.NativeEndian.Uint64(record[pipePeer:]),
			})
		}
	}
	return ends, err
}

func (info ProcInfo) record(call, pid, flavor, arg, size int) ([]byte, error) {
	record := make([]byte, size)
	filled, err := info(call, pid, flavor, arg, record)
	if err == nil && filled != size {
		err = fmt.Errorf("proc_info gave %d bytes for a record of %d", filled, size)
	}
	return record, err
}

// array asks again while the buffer comes back full, since the kernel cuts the answer
// short without saying so.
func (info ProcInfo) array(call, pid, flavor, elementSize, capacity int) ([]byte, error) {
	const maxCapacity = 1 << 24
	for ; capacity <= maxCapacity; capacity *= 4 {
		data := make([]byte, capacity*elementSize)
		filled, err := info(call, pid, flavor, 0, data)
		switch {
		case err != nil:
			return nil, err
		case filled < 0 || filled > len(data) || filled%elementSize != 0:
			return nil, fmt.Errorf("proc_info gave %d bytes for an array with elements of %d", filled, elementSize)
		case filled < len(data):
			return data[:filled], nil
		}
	}
	return nil, errors.New("proc_info fills every buffer that it is given")
}

func int32At(data []byte, at int) int { return int(int32(binary.NativeEndian.Uint32(data[at:]))) }
