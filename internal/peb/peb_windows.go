package peb

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	parametersOffset  = unsafe.Offsetof(windows.PEB{}.ProcessParameters)
	commandLineOffset = unsafe.Offsetof(windows.RTL_USER_PROCESS_PARAMETERS{}.CommandLine)
	directoryOffset   = unsafe.Offsetof(windows.RTL_USER_PROCESS_PARAMETERS{}.CurrentDirectory)
	environmentOffset = unsafe.Offsetof(windows.RTL_USER_PROCESS_PARAMETERS{}.Environment)
	groupOffset       = unsafe.Offsetof(windows.RTL_USER_PROCESS_PARAMETERS{}.ProcessGroupId)

	maxEnvironment = 16 << 20
)

// BasicInfo is PROCESS_BASIC_INFORMATION. That of x/sys holds the other
// process's address as a pointer, which would mislead the garbage collector.
type BasicInfo struct {
	ExitStatus  windows.NTStatus
	block       uintptr
	_           [2]uintptr
	PID, Parent uintptr
}

// Locate asks the kernel for the record that leads to the block. It reads no memory,
// and so needs only the right to query.
func Locate(process windows.Handle) (BasicInfo, error) {
	var info BasicInfo
	err := windows.NtQueryInformationProcess(process, windows.ProcessBasicInformation, unsafe.Pointer(&info), uint32(unsafe.Sizeof(info)), nil)
	return info, os.NewSyscallError("NtQueryInformationProcess", err)
}

// CommandLine returns the one string that Windows keeps in place of an argv.
func CommandLine(process windows.Handle) (string, error) {
	return readString(process, commandLineOffset)
}

// Directory returns the current directory.
func Directory(process windows.Handle) (string, error) {
	dir, err := readString(process, directoryOffset)
	return filepath.Clean(dir), err // it is kept with a final backslash
}

// ConsoleGroup returns the number of the group in which the process receives Ctrl-Break.
// It is the pid that the group's first process had, which may be another's by now.
func ConsoleGroup(process windows.Handle) (int, error) {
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

// Environment returns the variables, as NAME=VALUE.
func Environment(process windows.Handle) ([]string, error) {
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
	return nil, errors.New("the environment has no end")
}

func readParameter[T any](process windows.Handle, offset uintptr, value *T) error {
	info, err := Locate(process)
	if err != nil {
		return err
	}
	var parameters uintptr
	if err := readMemory(process, info.block+parametersOffset, &parameters, 1); err != nil {
		return err
	}
	return readMemory(process, parameters+offset, value, 1)
}

func readMemory[T any](process windows.Handle, address uintptr, first *T, count int) error {
	err := windows.ReadProcessMemory(process, address, (*byte)(unsafe.Pointer(first)), uintptr(count)*unsafe.Sizeof(*first), nil)
	return os.NewSyscallError("ReadProcessMemory", err)
}
