package proclist

import (
	"errors"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/internal/peb"
)

// CommandLine returns the one string that Windows keeps in place of an argv.
func (id ID) CommandLine() (string, error) { return inspect(id, "command line", commandLine) }

func argv(pid int) ([]string, error) {
	line, err := commandLine(pid)
	return splitCommandLine(line), err
}

func commandLine(pid int) (string, error) {
	line, err := withProcess(pid, 0, askCommandLine)
	if errors.Is(err, windows.STATUS_INVALID_INFO_CLASS) { // Wine
		return withProcess(pid, windows.PROCESS_VM_READ, peb.CommandLine)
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
	return withProcess(pid, windows.PROCESS_VM_READ, peb.Environment)
}

func workDir(pid int) (string, error) {
	return withProcess(pid, windows.PROCESS_VM_READ, peb.Directory)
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
