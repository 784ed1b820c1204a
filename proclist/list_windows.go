package proclist

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/internal/peb"
)

// checkReliable compares our own entry in the list with what our handle says.
func checkReliable() error {
	listed, err := findInList(os.Getpid(), nil)
	if errors.Is(err, ErrGone) {
		return fmt.Errorf("%w: it lacks our own process", ErrUnreliable)
	} else if err != nil {
		return err
	}
	direct, err := describe(windows.CurrentProcess())
	if err != nil {
		return err
	}
	return compareRecords(listed, direct)
}

// find asks the process itself, which costs far less than the list.
func find(pid int) (Process, error) {
	p, err := withProcess(pid, windows.SYNCHRONIZE, describe)
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		return findInList(pid, readDetails())
	}
	if err == nil && p.PID != pid { // OpenProcess ignores a pid's two lowest bits
		return Process{}, ErrGone
	}
	return p, err
}

func findInList(pid int, details map[int]Process) (Process, error) {
	entries, err := listToolhelp()
	if err != nil {
		return Process{}, err
	}
	found := complete(slices.DeleteFunc(entries, func(p Process) bool { return p.PID != pid }), details)
	if len(found) == 0 {
		return Process{}, ErrGone
	}
	return found[0], nil
}

func describe(process windows.Handle) (Process, error) {
	p, err := identify(process)
	if err != nil {
		return Process{}, err
	}
	if event, _ := windows.WaitForSingleObject(process, 0); event == windows.WAIT_OBJECT_0 {
		p.State = Zombie // somebody still holds a handle
	}
	if path, err := imagePath(process); err == nil {
		p.Name = filepath.Base(path)
	}
	return p, nil
}

// identify returns the little that tells a process from the others that have had its pid.
func identify(process windows.Handle) (Process, error) {
	info, err := peb.Locate(process)
	if err != nil {
		return Process{}, err
	}
	start, _, err := times(process)
	if err != nil {
		return Process{}, err
	}
	p := Process{ID: ID{PID: int(info.PID), Start: start}, Parent: int(info.Parent), UID: -1}
	if info.ExitStatus != windows.STATUS_PENDING {
		p.State = Exiting
	}
	return p, nil
}

// list takes the processes from Toolhelp32, and each one's start from a handle on it.
func list() ([]Process, error) {
	entries, err := listToolhelp()
	if err != nil {
		return nil, err
	}
	return complete(entries, readDetails()), nil
}

func complete(entries []Process, details map[int]Process) []Process {
	var all []Process
	for _, listed := range entries {
		opened, err := withProcess(listed.PID, 0, identify)
		if p, ok := completeEntry(listed, opened, details[listed.PID]); ok && !errors.Is(err, ErrGone) {
			all = append(all, p)
		}
	}
	return all
}

func listToolhelp() ([]Process, error) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return nil, os.NewSyscallError("CreateToolhelp32Snapshot", err)
	}
	defer windows.Close(snapshot)
	var all []Process
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err = windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		if entry.ProcessID != 0 { // 0 is the idle loop
			all = append(all, Process{
				ID:      ID{PID: int(entry.ProcessID)},
				Parent:  int(entry.ParentProcessID),
				UID:     -1,
				Threads: int(entry.Threads),
				Name:    windows.UTF16ToString(entry.ExeFile[:]),
			})
		}
	}
	if !errors.Is(err, windows.ERROR_NO_MORE_FILES) {
		return nil, os.NewSyscallError("Process32Next", err)
	}
	return all, nil
}
