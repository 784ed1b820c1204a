package shapes

import (
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// posixSpawn starts a member by the posix_spawn system call, where os/exec would
// fork. It takes from cmd only the environment.
func posixSpawn(cmd *exec.Cmd, a memberArgs, rootPipe, witnessPipe *os.File) (*os.Process, error) {
	// A duplicate stays open over exec, and no other thread starts a child meanwhile.
	for number, f := range map[*uintptr]*os.File{&a.pipes.rootPipe: rootPipe, &a.pipes.witnessPipe: witnessPipe} {
		if f == nil {
			continue
		}
		fd, err := unix.Dup(int(f.Fd()))
		if err != nil {
			return nil, os.NewSyscallError("dup", err)
		}
		defer unix.Close(fd)
		*number = uintptr(fd)
	}
	args, err := a.argv()
	if err != nil {
		return nil, err
	}
	argv, err := syscall.SlicePtrFromStrings(args)
	if err != nil {
		return nil, err
	}
	envp, err := syscall.SlicePtrFromStrings(cmd.Environ())
	if err != nil {
		return nil, err
	}
	var pid int32
	// The call returns its error number as its result.
	result, _, errno := unix.Syscall6(unix.SYS_POSIX_SPAWN, uintptr(unsafe.Pointer(&pid)), uintptr(unsafe.Pointer(argv[0])),
		0, 0, uintptr(unsafe.Pointer(&argv[0])), uintptr(unsafe.Pointer(&envp[0])))
	if errno == 0 {
		errno = syscall.Errno(result)
	}
	if errno != 0 {
		return nil, os.NewSyscallError("posix_spawn", errno)
	}
	return os.FindProcess(int(pid))
}
