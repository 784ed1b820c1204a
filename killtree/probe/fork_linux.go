package probe

import (
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// forkSleeper forks a child that sleeps until the lifeline closes.
//
// os/exec would use vfork, which copies no page tables. That is too quick to show
// the races that the forks of shells and C programs have.
func forkSleeper() (*os.Process, error) {
	// The child has one thread and no working runtime, so no handler may run in it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, before unix.Sigset_t
	for n := range all.Val {
		all.Val[n] = ^all.Val[n]
	}
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &all, &before); err != nil {
		return nil, err
	}
	limit := unix.NsecToTimespec(int64(lifetime))
	pid, errno := forkAndPoll(&unix.PollFd{Fd: 0, Events: unix.POLLIN}, &limit)
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil); err != nil {
		return nil, err
	}
	if errno != 0 {
		return nil, os.NewSyscallError("fork", errno)
	}
	return os.FindProcess(int(pid))
}

// forkAndPoll returns only in the parent. The child must not allocate, grow
// its stack or enter the scheduler, so it makes raw system calls alone.
//
//go:nosplit
//go:norace
//go:nocheckptr
func forkAndPoll(lifeline *unix.PollFd, limit *unix.Timespec) (uintptr, syscall.Errno) {
	flags, stack := uintptr(unix.SIGCHLD), uintptr(0)
	if runtime.GOARCH == "s390x" {
		flags, stack = stack, flags
	}
	pid, _, errno := syscall.RawSyscall6(unix.SYS_CLONE, flags, stack, 0, 0, 0, 0)
	if errno != 0 || pid != 0 {
		return pid, errno
	}
	_, _, _ = syscall.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(lifeline)), 1, uintptr(unsafe.Pointer(limit)), 0, 0, 0)
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, 0, 0, 0, 0, 0, 0)
	}
}

// smallPages avoids huge pages, which would leave a fork little to copy.
func smallPages(size int) ([]byte, error) {
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	_ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE) // A kernel without huge pages refuses.
	return memory, nil
}
