package proclist

import (
	"errors"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/windows"
)

// The command line, environment, directory and console group lie in the process's own memory, reached
// from its process environment block (PEB).
const (
	parametersOffset  = unsafe.Offsetof(windows.PEB{}.ProcessParameters)
	commandLineOffset = unsafe.Offsetof(windows.RTL_USER_PROCESS_PARAMETERS{}.CommandLine)
	directoryOffset   = unsafe.Offsetof(windows.RTL_USER_PROCESS_PARAMETERS{}.CurrentDirectory)
	environmentOffset = unsafe.Offsetof(windows.RTL_USER_PROCESS_PARAMETERS{}.Environment)
	groupOffset       = unsafe.Offsetof(windows.RTL_USER_PROCESS_PARAMETERS{}.ProcessGroupId)

	maxEnvironment = 16 << 20
)

func readCommandLine(process windows.Handle) (string, error) {
	return readString(process, commandLineOffset)
}

func readConsoleGroup(process windows.Handle) (int, error) {
	var group uint32
	err := readParameter(process, groupOffset, &group)
	return int(group), err
}

func readString(process windows.Handle, offset uintptr) (string, error) {
	var line struct { // UNICODE_STRING
		size, _ uint16
		address uintptr
	}
	if err := readParameter(process, offset, &line); err != nil || line.size < 2 {
		return "", err
	}
	text := make([]uint16, line.size/2)
	err := readMemory(process, line.address, &text[0], len(text))
	return windows.UTF16ToString(text), err
}

func readEnvironment(process windows.Handle) ([]string, error) {
	var address uintptr
	if err := readParameter(process, environmentOffset, &address); err != nil {
		return nil, err
	}
	var (
		env     []string
		pending []uint16
	)
	// A page at a time, since the one after the last may not be mapped.
	const page = 4096
	for range maxEnvironment / page {
		chunk := make([]uint16, (page-address%page+1)/2)
		if err := readMemory(process, address, &chunk[0], len(chunk)); err != nil {
			return nil, err
		}
		address += uintptr(2 * len(chunk))
		for end := slices.Index(chunk, 0); end >= 0; end = slices.Index(chunk, 0) {
			if pending = append(pending, chunk[:end]...); len(pending) == 0 {
				return env, nil
			}
			env = append(env, windows.UTF16ToString(pending))
			pending, chunk = pending[:0], chunk[end+1:]
		}
		pending = append(pending, chunk...)
	}
	return nil, errors.New("it has no end")
}

func readParameter[T any](process windows.Handle, offset uintptr, value *T) error {
	info, err := basicInfo(process)
	if err != nil {
		return err
	}
	var parameters uintptr
	if err := readMemory(process, info.peb+parametersOffset, &parameters, 1); err != nil {
		return err
	}
	return readMemory(process, parameters+offset, value, 1)
}

func readMemory[T any](process windows.Handle, address uintptr, first *T, count int) error {
	err := windows.ReadProcessMemory(process, address, (*byte)(unsafe.Pointer(first)), uintptr(count)*unsafe.Sizeof(*first), nil)
	return os.NewSyscallError("ReadProcessMemory", err)
}
