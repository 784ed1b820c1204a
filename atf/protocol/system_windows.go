package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/atf/model"
)

// crlfIsNative says whether programs here end lines with CRLF unasked.
const crlfIsNative = true

func uname() model.Host {
	name, _ := os.Hostname()
	version := windows.RtlGetVersion()
	return model.Host{
		OS:      runtime.GOOS,
		System:  "Windows_NT",
		Name:    name,
		Release: fmt.Sprintf("%d.%d", version.MajorVersion, version.MinorVersion),
		Version: fmt.Sprint(version.BuildNumber),
		Machine: nativeMachine(),
	}
}

// nativeMachine returns what PROCESSOR_ARCHITECTURE is in a process that is not
// emulated.
func nativeMachine() string {
	var process, native uint16
	_ = windows.IsWow64Process2(windows.CurrentProcess(), &process, &native)
	switch native {
	case 0x8664:
		return "AMD64"
	case 0xAA64:
		return "ARM64"
	case 0x014C:
		return "x86"
	}
	return cmp.Or(os.Getenv("PROCESSOR_ARCHITEW6432"), os.Getenv("PROCESSOR_ARCHITECTURE"))
}

func architecture(platform string) string { return platform }

func isPrivileged() bool { return windows.GetCurrentProcessToken().IsElevated() }

func isExecutable(info fs.FileInfo) bool { return !info.IsDir() }

func isBadFormat(err error) bool {
	return errors.Is(err, windows.ERROR_BAD_EXE_FORMAT) || errors.Is(err, windows.ERROR_BAD_FORMAT) ||
		errors.Is(err, windows.ERROR_EXE_MACHINE_TYPE_MISMATCH)
}

func programSuffixes() []string {
	return append(filepath.SplitList(cmp.Or(os.Getenv("PATHEXT"), ".com;.exe;.bat;.cmd")), "")
}

func physicalMemory() model.Size {
	// MEMORYSTATUSEX.
	var status struct {
		length, load  uint32
		totalPhysical uint64
		_             [6]uint64
	}
	status.length = uint32(unsafe.Sizeof(status))
	query := windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")
	if ok, _, _ := query.Call(uintptr(unsafe.Pointer(&status))); ok == 0 {
		return 0
	}
	return model.Size(status.totalPhysical)
}

func freeSpace(dir string) (model.Size, error) {
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return 0, err
	}
	var available uint64
	err = windows.GetDiskFreeSpaceEx(name, &available, nil, nil)
	return model.Size(available), err
}
