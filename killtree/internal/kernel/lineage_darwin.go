package kernel

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/evidence"
)

func procInfo(call, pid, flavor, arg int, buffer []byte) (int, error) {
	//nolint:staticcheck // x/sys has no wrapper, and libproc would need cgo
	filled, _, errno := unix.Syscall6(unix.SYS_PROC_INFO, uintptr(call), uintptr(pid), uintptr(flavor), uintptr(arg),
		uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)))
	if errno != 0 {
		return 0, signalError(os.NewSyscallError("proc_info", errno))
	}
	return int(int32(filled)), nil
}

func pipesOf(pid int) ([]evidence.PipeEnd, error) { return evidence.ProcInfo(procInfo).PipesOf(pid) }

var checkOwnIDs = sync.OnceValue(func() error {
	check := func() error { return evidence.ProcInfo(procInfo).CheckLineage(os.Getpid(), os.Getppid()) }
	if check() == nil {
		return nil
	}
	return check() // the parent may have exited meanwhile
})

// CheckLineage returns why [OpenLineage] must not be used.
func CheckLineage() error {
	if err := Lineage.Check(); err != nil {
		return err
	}
	return checkOwnIDs()
}

// followInterval is how often a lineage looks when no member forks.
const followInterval = 250 * time.Millisecond

// OpenLineage returns a lineage that follows its members' forks until stop is called.
// The kernel neither names the child nor holds it back, so this only narrows a race.
func OpenLineage() (_ *evidence.Lineage, stop func(), _ error) {
	queue, err := newForkQueue()
	if err != nil {
		return nil, nil, err
	}
	lineage := evidence.NewLineage(procInfo, queue.watch)
	var stopped atomic.Bool
	go func() {
		defer queue.close()
		for !stopped.Load() {
			queue.wait(followInterval)
			lineage.Follow()
		}
	}()
	return lineage, func() { stopped.Store(true) }, nil
}

// A forkQueue is a kqueue that tells of forks, execs and exits. A fork does not pass it on.
type forkQueue int

func newForkQueue() (forkQueue, error) {
	queue, err := unix.Kqueue()
	return forkQueue(queue), os.NewSyscallError("kqueue", err)
}

func (q forkQueue) watch(pid int) {
	// The kernel drops a watch only when it delivers the exit. One that stayed would take
	// the place of the watch on the next process with that pid.
	change := []unix.Kevent_t{{Fflags: unix.NOTE_FORK | unix.NOTE_EXEC | unix.NOTE_EXIT}}
	unix.SetKevent(&change[0], pid, unix.EVFILT_PROC, unix.EV_ADD|unix.EV_CLEAR)
	_, _ = unix.Kevent(int(q), change, nil, nil) // it has exited, or is left to followInterval
}

// wait reports whether a watched process has forked, execed or exited by the end of the timeout.
func (q forkQueue) wait(timeout time.Duration) bool {
	var events [256]unix.Kevent_t
	n, err := unix.Kevent(int(q), nil, events[:], new(unix.NsecToTimespec(timeout.Nanoseconds())))
	if err != nil && !errors.Is(err, unix.EINTR) {
		time.Sleep(timeout)
	}
	return n > 0
}

func (q forkQueue) close() { unix.Close(int(q)) }
