package proclist

import (
	"errors"
	"os"
	"path/filepath"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// CommandLine returns the one string that Windows keeps in place of an argv.
func (id ID) CommandLine() (string, error) { return inspect(id, "command line", commandLine) }

// ConsoleGroup returns the number of the group in which the process receives Ctrl-Break.
// It is the pid that the group's first process had, which may be another's by now.
func (id ID) ConsoleGroup() (int, error) {
	return inspect(id, "console group", func(pid int) (int, error) {
		return withProcess(pid, windows.PROCESS_VM_READ, readConsoleGroup)
	})
}

func argv(pid int) ([]string, error) {
	line, err := commandLine(pid)
	return splitCommandLine(line), err
}

func commandLine(pid int) (string, error) {
	line, err := withProcess(pid, 0, askCommandLine)
	if errors.Is(err, windows.STATUS_INVALID_INFO_CLASS) { // Wine
		return withProcess(pid, windows.PROCESS_VM_READ, readCommandLine)
	}
	return line, err
}

func askCommandLine(process windows.Handle) (string, error) {
	var answer struct {
		line windows.NTUnicodeString
		_    [32 << 10]uint16 // the longest there is
	}
	err := windows.NtQueryInformationProcess(process, windows.ProcessCommandLineInformation, unsafe.Pointer(&answer), uint32(unsafe.Sizeof(answer)), nil)
	if err != nil {
		return "", os.NewSyscallError("NtQueryInformationProcess", err)
	}
	return answer.line.String(), nil
}

func exe(pid int) (string, error) { return withProcess(pid, 0, imagePath) }

func environ(pid int) ([]string, error) {
	return withProcess(pid, windows.PROCESS_VM_READ, readEnvironment)
}

func workDir(pid int) (string, error) {
	return withProcess(pid, windows.PROCESS_VM_READ, func(process windows.Handle) (string, error) {
		dir, err := readString(process, directoryOffset)
		return filepath.Clean(dir), err // it is kept with a final backslash
	})
}

func usage(pid int) (Usage, error) {
	return withProcess(pid, 0, func(process windows.Handle) (Usage, error) {
		_, cpu, err := times(process)
		if err != nil {
			return Usage{}, err
		}
		var counters struct { // VM_COUNTERS
			_          [2]uintptr
			_          uint32
			_          uintptr
			workingSet uintptr
			_          [6]uintptr
		}
		err = windows.NtQueryInformationProcess(process, windows.ProcessVmCounters, unsafe.Pointer(&counters), uint32(unsafe.Sizeof(counters)), nil)
		return Usage{CPU: cpu, Memory: uint64(counters.workingSet)}, os.NewSyscallError("NtQueryInformationProcess", err)
	})
}

// withProcess lends a handle that has the right to query, and those given.
func withProcess[T any](pid int, rights uint32, use func(windows.Handle) (T, error)) (T, error) {
	process, err := windows.OpenProcess(rights|windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		var none T
		if errors.Is(err, windows.ERROR_INVALID_PARAMETER) {
			return none, ErrGone
		}
		return none, os.NewSyscallError("OpenProcess", err)
	}
	defer windows.Close(process)
	return use(process)
}

// processInfo is PROCESS_BASIC_INFORMATION. That of x/sys holds the other
// process's address as a pointer, which would mislead the garbage collector.
type processInfo struct {
	exitStatus  windows.NTStatus
	peb         uintptr
	_           [2]uintptr
	pid, parent uintptr
}

func basicInfo(process windows.Handle) (processInfo, error) {
	var info processInfo
	err := windows.NtQueryInformationProcess(process, windows.ProcessBasicInformation, unsafe.Pointer(&info), uint32(unsafe.Sizeof(info)), nil)
	return info, os.NewSyscallError("NtQueryInformationProcess", err)
}

func times(process windows.Handle) (start uint64, cpu time.Duration, err error) {
	var created, exited, kernel, user windows.Filetime
	err = windows.GetProcessTimes(process, &created, &exited, &kernel, &user)
	ticks := func(t windows.Filetime) uint64 { return uint64(t.HighDateTime)<<32 | uint64(t.LowDateTime) }
	return ticks(created), time.Duration(ticks(kernel)+ticks(user)) * 100, os.NewSyscallError("GetProcessTimes", err)
}

func imagePath(process windows.Handle) (string, error) {
	for size := uint32(512); ; size = windows.MAX_LONG_PATH {
		buf, n := make([]uint16, size), size
		err := windows.QueryFullProcessImageName(process, 0, &buf[0], &n)
		if !errors.Is(err, windows.ERROR_INSUFFICIENT_BUFFER) || size == windows.MAX_LONG_PATH {
			return windows.UTF16ToString(buf), os.NewSyscallError("QueryFullProcessImageName", err)
		}
	}
}
