package proclist

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

// checkReliable compares our own entry in the table with what our handle says.
func checkReliable() error {
	listed, err := findInTable(os.Getpid())
	if errors.Is(err, ErrGone) {
		return fmt.Errorf("%w: it lacks our own process", ErrUnreliable)
	} else if err != nil {
		return err
	}
	direct, err := describe(windows.CurrentProcess())
	if err != nil {
		return err
	}
	if listed.Start != direct.Start {
		return fmt.Errorf("%w: it gives our own start as %d, and the kernel says %d", ErrUnreliable, listed.Start, direct.Start)
	}
	return compareRecords(listed, direct)
}

// find asks the process itself, which costs far less than the table.
func find(pid int) (Process, error) {
	p, err := withProcess(pid, windows.SYNCHRONIZE, describe)
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		return findInTable(pid)
	}
	if err == nil && p.PID != pid { // OpenProcess ignores a pid's two lowest bits
		return Process{}, ErrGone
	}
	return p, err
}

func findInTable(pid int) (Process, error) {
	all, err := list()
	if err != nil {
		return Process{}, err
	}
	for _, p := range all {
		if p.PID == pid {
			return p, nil
		}
	}
	return Process{}, ErrGone
}

func describe(process windows.Handle) (Process, error) {
	info, err := basicInfo(process)
	if err != nil {
		return Process{}, err
	}
	start, _, err := times(process)
	if err != nil {
		return Process{}, err
	}
	p := Process{ID: ID{PID: int(info.pid), Start: start}, Parent: int(info.parent), UID: -1}
	if event, _ := windows.WaitForSingleObject(process, 0); event == windows.WAIT_OBJECT_0 {
		p.State = Zombie // somebody still holds a handle
	} else if info.exitStatus != windows.STATUS_PENDING {
		p.State = Exiting
	}
	if path, err := imagePath(process); err == nil {
		p.Name = filepath.Base(path)
	}
	return p, nil
}

// threadInfo is SYSTEM_THREAD_INFORMATION, which follows each entry of the
// table once for each thread.
type threadInfo struct {
	_                 [3]int64
	_                 uint32
	_                 [3]uintptr
	_                 [3]int32
	state, waitReason uint32
	_                 uint32
}

// list reads the table that Toolhelp32 copies from. The copy drops creation
// times, and asking for them afterwards would race with the reuse of pids.
func list() ([]Process, error) {
	table, err := readTable()
	if err != nil {
		return nil, err
	}
	var all []Process
	for at := 0; ; {
		entry := (*windows.SYSTEM_PROCESS_INFORMATION)(unsafe.Pointer(&table[at]))
		if entry.UniqueProcessID != 0 { // 0 is the idle loop
			all = append(all, Process{
				ID:      ID{PID: int(entry.UniqueProcessID), Start: uint64(entry.CreateTime)},
				Parent:  int(entry.InheritedFromUniqueProcessID),
				UID:     -1,
				Threads: int(entry.NumberOfThreads),
				State:   stateOfEntry(entry),
				Name:    entry.ImageName.String(),
			})
		}
		if entry.NextEntryOffset == 0 {
			return all, nil
		}
		at += int(entry.NextEntryOffset)
	}
}

func readTable() ([]byte, error) {
	for size := uint32(256 << 10); ; {
		buf := make([]byte, size)
		var needed uint32
		err := windows.NtQuerySystemInformation(windows.SystemProcessInformation, unsafe.Pointer(&buf[0]), size, &needed)
		if !errors.Is(err, windows.STATUS_INFO_LENGTH_MISMATCH) || size > maxBufferSize/4 {
			return buf, os.NewSyscallError("NtQuerySystemInformation", err)
		}
		size = max(2*size, needed+needed/4)
	}
}

func stateOfEntry(entry *windows.SYSTEM_PROCESS_INFORMATION) State {
	if entry.NumberOfThreads == 0 {
		return Zombie
	}
	const unreported, waiting, suspended = 0, 5, 5
	state := Stopped
	for _, thread := range unsafe.Slice((*threadInfo)(unsafe.Add(unsafe.Pointer(entry), unsafe.Sizeof(*entry))), entry.NumberOfThreads) {
		switch {
		case thread.state == unreported: // as Wine has them all
			return Unknown
		case thread.state != waiting:
			return Running
		case thread.waitReason != suspended:
			state = Sleeping
		}
	}
	return state
}
