package kernel

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/internal/peb"
	"github.com/atfrun/atfrun/proclist"
)

// BreakGroup sends Ctrl-Break to the console group of leader, to which the caller holds a
// handle. It sends nothing if that could reach another process, or if no member shares our console.
func BreakGroup(leader proclist.ID) error {
	pids := consolePIDs()
	if len(pids) == 0 {
		return errors.New("there is no console, so Ctrl-Break could not be sent before the kill")
	}
	var console []consoleProcess
	for _, pid := range pids {
		if p, isLive := describeOnConsole(int(pid)); isLive {
			console = append(console, p)
		}
	}
	if !mayBreakGroup(leader, console) {
		return nil
	}
	return os.NewSyscallError("GenerateConsoleCtrlEvent", windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(leader.PID)))
}

// describeOnConsole leaves at 0 what it cannot read.
func describeOnConsole(pid int) (p consoleProcess, isLive bool) {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.PROCESS_VM_READ, false, uint32(pid))
	if err == nil {
		defer closeHandle(process) // it keeps the pid, so that both readings are of one process
		p.group, _ = peb.ConsoleGroup(process)
	}
	found, err := proclist.Find(pid)
	p.ID = proclist.ID{PID: pid, Start: found.Start}
	return p, !errors.Is(err, proclist.ErrGone) && found.State < proclist.Exiting
}

// consolePIDs returns the processes on our console, or none if we have no console.
func consolePIDs() []uint32 {
	for pids := make([]uint32, 64); ; {
		count, _, _ := lazyProcs().consoleProcesses.Call(uintptr(unsafe.Pointer(&pids[0])), uintptr(len(pids)))
		if int(count) <= len(pids) {
			return pids[:count]
		}
		pids = make([]uint32, 2*count)
	}
}
