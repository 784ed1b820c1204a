//go:build (linux || netbsd || freebsd) && (amd64 || arm64)

package probe

// A bare target is a fork of this program that never calls exec. All the code that it
// runs must keep to the rules of package rawcall.

import (
	"os"
	"reflect"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/rawcall"
)

const canForkBare = true

// The descriptors of a bare target. The first three suit a fixture that its child execs.
const (
	vforkChildFD = iota // the lifeline of its child
	messagesFD
	stderrFD
	lifelineFD
	firstUnusedFD
)

// bareSetup is all that a bare target is told.
type bareSetup struct {
	descriptors [firstUnusedFD]uintptr // what each is a copy of
	signal      syscall.Signal
	action      action
	mask        rawcall.Sigset

	coreDir    *byte
	forbidCore bool
	// argv and env, if set, are what the child of vfork execs instead of exiting.
	argv, env []*byte
}

// bare is a package variable so that the handler can find it. The lock is held from
// filling it in until the fork has copied it.
var bare struct {
	sync.Mutex
	bareSetup
}

// forkBare starts a bare target for a cell.
func forkBare(c cell, cores *coreDumps, lifeline, messages, vforkChild *os.File) (*os.Process, error) {
	setup, err := setupFor(c, cores)
	if err != nil {
		return nil, err
	}
	setup.descriptors = [...]uintptr{vforkChild.Fd(), messages.Fd(), messages.Fd(), lifeline.Fd()}
	bare.Lock()
	defer bare.Unlock()
	bare.bareSetup = setup
	pid := forkTarget()
	if pid < 0 {
		return nil, os.NewSyscallError("fork", syscall.Errno(-pid))
	}
	return os.FindProcess(pid)
}

func setupFor(c cell, cores *coreDumps) (s bareSetup, err error) {
	number, err := c.signal.number()
	if err != nil {
		return s, err
	}
	s.signal = number
	switch c.disposition {
	case handled:
		s.action = handlerAction(reflect.ValueOf(onSignal).Pointer())
	case ignored:
		s.action[0] = ignoreHandler
	case blocked:
		s.mask.Add(number)
	}
	if cores != nil && cores.dir == "" {
		s.forbidCore = true
	} else if cores != nil {
		if s.coreDir, err = syscall.BytePtrFromString(cores.dir); err != nil {
			return s, err
		}
	}
	if c.signal != sigChld || c.state != inVfork {
		return s, nil
	}
	// The exit of the child would send a second SIGCHLD, so it ends the vfork by an exec.
	cmd, err := plan{Name: "program"}.command()
	if err == nil {
		s.argv, err = syscall.SlicePtrFromStrings(cmd.Args)
	}
	if err == nil {
		s.env, err = syscall.SlicePtrFromStrings(cmd.Environ())
	}
	return s, err
}

// The variables of the calls below, kept off the stack. The parent uses only goMask.
var (
	goMask, noSignals, gotSet rawcall.Sigset
	gotAction                 action
	coreLimit                 [2]uint64
	idleLimit                 unix.Timespec
)

// forkTarget returns only in the parent.
//
//go:nosplit
//go:norace
func forkTarget() int {
	rawcall.BlockAll(&goMask)
	if pid := rawcall.Fork(rawcall.Plain); pid != 0 {
		rawcall.SetMask(&goMask, nil)
		return pid
	}
	isolate()
	takeDisposition()
	say(targetSays + string(saysReady) + " \n")
	serveBare()
	return 0
}

// A bare process gives 0 as its pid, which saves formatting it.
const (
	targetSays   = targetName + " 0 "
	targetFailed = targetSays + string(saysFailed) + " "
)

//go:nosplit
//go:norace
func say(line string) {
	rawcall.Call(unix.SYS_WRITE, messagesFD, uintptr(unsafe.Pointer(unsafe.StringData(line))), uintptr(len(line)), 0)
}

//go:nosplit
//go:norace
func must(ok bool, complaint string) {
	if !ok {
		say(complaint)
		rawcall.Exit(1)
	}
}

// isolate gives the target its own descriptors, process group and place for a core.
//
//go:nosplit
//go:norace
func isolate() {
	for fd := range uintptr(firstUnusedFD) {
		if from := bare.descriptors[fd]; from != fd && rawcall.Call(sysDup, from, fd, 0, 0) < 0 {
			rawcall.Exit(1) // with no pipe to complain to
		}
	}
	closeUnused() // or it would hold its own lifeline open
	// With its parent in the same session the group is not orphaned, so SIGTSTP can stop it.
	must(rawcall.Call(unix.SYS_SETPGID, 0, 0, 0, 0) == 0, targetFailed+"setpgid\n")
	if bare.coreDir != nil {
		must(rawcall.Call(unix.SYS_CHDIR, uintptr(unsafe.Pointer(bare.coreDir)), 0, 0, 0) == 0, targetFailed+"chdir\n")
		rawcall.Call(unix.SYS_GETRLIMIT, unix.RLIMIT_CORE, uintptr(unsafe.Pointer(&coreLimit)), 0, 0)
		coreLimit[0] = min(coreLimit[1], maxCoreSize)
		shrinkCore()
	}
	must(rawcall.Call(unix.SYS_SETRLIMIT, unix.RLIMIT_CORE, uintptr(unsafe.Pointer(&coreLimit)), 0, 0) == 0, targetFailed+"setrlimit\n")
	must(!bare.forbidCore || makeUndumpable(), targetFailed+"forbidding a core dump\n")
}

// takeDisposition gives every other signal its default action, and reads back the cell's.
//
//go:nosplit
//go:norace
func takeDisposition() {
	rawcall.RestoreDefaults()
	// This fails for SIGKILL and SIGSTOP. What counts is what is read back.
	rawcall.Sigaction(bare.signal, unsafe.Pointer(&bare.action), nil)
	read := rawcall.Sigaction(bare.signal, nil, unsafe.Pointer(&gotAction))
	must(read && gotAction[0] == bare.action[0], targetFailed+"sigaction reads back another action\n")
	rawcall.SetMask(&bare.mask, nil)
	rawcall.SetMask(nil, &gotSet)
	must(gotSet[0] == bare.mask[0] && gotSet[1] == bare.mask[1], targetFailed+"sigprocmask reads back another mask\n")
}

// onSignal is the handler, which the kernel calls. To return would take a trampoline in
// each machine's assembly language, so it serves the remaining requests itself.
//
//go:nosplit
//go:norace
func onSignal() {
	say(targetSays + string(saysCaught) + " \n")
	serveBare()
}

// serveBare carries out requests until the lifeline closes, and does not return.
//
//go:nosplit
//go:norace
func serveBare() {
	for {
		switch readRequest(lifelineFD) {
		case requestAnswer:
			rawcall.Call(sysSigpending, uintptr(unsafe.Pointer(&gotSet)), rawcall.SigsetSize, 0, 0)
			if gotSet.Has(bare.signal) {
				say(targetSays + string(saysPending) + " \n")
			} else {
				say(targetSays + string(saysAwake) + " \n")
			}
		case requestUnblock:
			rawcall.SetMask(&noSignals, nil)
		case requestVfork:
			pid := rawcall.Fork(rawcall.Blocking)
			must(pid >= 0, targetFailed+"vfork\n")
			if pid == 0 {
				holdParent()
			}
		default:
			rawcall.Call(unix.SYS_WAIT4, ^uintptr(0), 0, 0, 0) // for the child of vfork, if there is one
			rawcall.Exit(0)
		}
	}
}

// holdParent is the life of the child of vfork.
//
//go:nosplit
//go:norace
func holdParent() {
	say(vforkChildName + " 0 " + string(saysReady) + " \n")
	if readRequest(vforkChildFD) != requestExit && len(bare.argv) > 0 {
		argv, env := unsafe.SliceData(bare.argv), unsafe.SliceData(bare.env)
		rawcall.Call(unix.SYS_EXECVE, uintptr(unsafe.Pointer(*argv)), uintptr(unsafe.Pointer(argv)), uintptr(unsafe.Pointer(env)), 0)
		say(targetFailed + "execve\n")
	}
	rawcall.Exit(0)
}

// readRequest returns requestExit when the pipe has closed, or been silent for a lifetime.
//
//go:nosplit
//go:norace
func readRequest(fd int32) request {
	poll, r := unix.PollFd{Fd: fd, Events: unix.POLLIN}, requestExit
	ready := -int(unix.EINTR)
	for ready == -int(unix.EINTR) {
		idleLimit.Sec = int64(lifetime / time.Second)
		ready = rawcall.Poll(&poll, 1, &idleLimit)
	}
	if ready > 0 {
		rawcall.Call(unix.SYS_READ, uintptr(fd), uintptr(unsafe.Pointer(&r)), 1, 0)
	}
	return r
}
