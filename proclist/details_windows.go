package proclist

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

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

// readDetails returns, by pid, what only the kernel's undocumented table tells: the states of
// processes, and the starts of those that we may not open. It returns nothing if the table
// cannot be read or is wrong about our own process, and a listing then lacks those details.
func readDetails() map[int]Process {
	table, err := readTable()
	if err != nil {
		return nil
	}
	details := map[int]Process{}
	const entrySize, threadSize = int(unsafe.Sizeof(windows.SYSTEM_PROCESS_INFORMATION{})), int(unsafe.Sizeof(threadInfo{}))
	for len(table) >= entrySize {
		entry := (*windows.SYSTEM_PROCESS_INFORMATION)(unsafe.Pointer(&table[0]))
		if uint64(entry.NumberOfThreads) > uint64((len(table)-entrySize)/threadSize) || uint64(entry.NextEntryOffset) > uint64(len(table)) {
			return nil
		}
		id := ID{PID: int(entry.UniqueProcessID), Start: uint64(entry.CreateTime)}
		details[id.PID] = Process{ID: id, Parent: int(entry.InheritedFromUniqueProcessID), State: stateOfEntry(entry)}
		if entry.NextEntryOffset == 0 {
			break
		}
		table = table[entry.NextEntryOffset:]
	}
	self, err := identify(windows.CurrentProcess())
	if own := details[self.PID]; err != nil || own.ID != self.ID || compareRecords(own, Process{ID: self.ID, Parent: self.Parent}) != nil {
		return nil
	}
	return details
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
