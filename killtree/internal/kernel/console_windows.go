package kernel

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/proclist"
)

// BreakGroup sends Ctrl-Break to the console group of leader, to which the caller holds a
// handle. It sends nothing if that could reach another process, or if no member shares our console.
func BreakGroup(leader proclist.ID) error {
	var console []consoleProcess
	for _, pid := range consolePIDs() {
		p, _ := proclist.Find(int(pid)) // what cannot be read stays 0
		p.PID = int(pid)
		if group, err := p.ConsoleGroup(); !errors.Is(err, proclist.ErrGone) {
			console = append(console, consoleProcess{p.ID, group})
		}
	}
	if !mayBreakGroup(leader, console) {
		return nil
	}
	return os.NewSyscallError("GenerateConsoleCtrlEvent", windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(leader.PID)))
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
