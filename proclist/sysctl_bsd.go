//go:build netbsd || freebsd

package proclist

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const ctlKern = 1

// sysctl reads a node by number, starting with a buffer of size bytes.
func sysctl(size int, mib ...int32) ([]byte, error) {
	data, err := readGrowing(size, func(buf []byte) (int, error) {
		n := uintptr(len(buf))
		_, _, errno := unix.Syscall6(unix.SYS___SYSCTL, uintptr(unsafe.Pointer(&mib[0])), uintptr(len(mib)),
			uintptr(unsafe.Pointer(&buf[0])), uintptr(unsafe.Pointer(&n)), 0, 0)
		if errno != 0 {
			return int(n), errno
		}
		return int(n), nil
	})
	if errors.Is(err, unix.ESRCH) {
		return nil, ErrGone
	}
	return data, os.NewSyscallError("sysctl", err)
}

func argv(pid int) ([]string, error) {
	data, err := sysctl(4<<10, processMIB(pid, askArgv)...)
	return splitWords(data), err
}

func environ(pid int) ([]string, error) {
	data, err := sysctl(16<<10, processMIB(pid, askEnviron)...)
	if errors.Is(err, unix.ENOMEM) {
		err = errors.New("it is empty, or the kernel cannot read it")
	}
	return splitWords(data), err
}

func exe(pid int) (string, error) {
	data, err := sysctl(4<<10, processMIB(pid, askExe)...)
	if err == nil && cString(data) == "" {
		err = errors.New("it has none")
	}
	return cString(data), err
}

func usage(pid int) (Usage, error) {
	k, err := findRecord(pid)
	return Usage{CPU: k.cpu, ChildrenCPU: k.childrenCPU, Memory: k.pages * uint64(os.Getpagesize()), WaitingIn: k.waitingIn}, err
}
