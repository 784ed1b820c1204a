package proclist

import (
	"errors"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

func recordOf(pid int) ([]kinfo, error) { return records("kern.proc.pid", pid) }
func allRecords(int) ([]kinfo, error)   { return records("kern.proc.all") }

func records(name string, args ...int) ([]kinfo, error) {
	data, err := unix.SysctlRaw(name, args...)
	// The table can outgrow its size between SysctlRaw's two calls.
	for try := 0; errors.Is(err, unix.ENOMEM) && try < 100; try++ {
		data, err = unix.SysctlRaw(name, args...)
	}
	if err != nil {
		return nil, os.NewSyscallError("sysctl "+name, err)
	}
	return layout{xnuSize, decodeXNU}.decodeAll(data)
}

// Fields of struct proc_taskinfo.
const (
	taskFlavor     = 4 // PROC_PIDTASKINFO
	taskSize       = 96
	taskResident   = 8
	taskUserTime   = 16
	taskSystemTime = 24
	taskThreads    = 84
	taskRunning    = 88
)

// fillMissing adds what the record lacks: the session, which a zombie has lost,
// and what its threads are doing.
func fillMissing(p *Process) error {
	if session, err := unix.Getsid(p.PID); err == nil {
		p.Session = session
	}
	task, err := procInfo(p.PID, taskFlavor, taskSize)
	p.Threads = task.int32(taskThreads)
	p.State = xnuStateOf(p.State, err == nil, task.int32(taskRunning))
	return nil
}

func argv(pid int) ([]string, error) {
	args, _, err := procArgs(pid)
	return args, err
}

func environ(pid int) ([]string, error) {
	_, env, err := procArgs(pid)
	return env, err
}

func procArgs(pid int) (args, env []string, err error) {
	// An exec between SysctlRaw's two calls yields the wrong part of the stack.
	for range 3 {
		var data []byte
		if data, err = unix.SysctlRaw("kern.procargs2", pid); err != nil {
			return nil, nil, os.NewSyscallError("sysctl kern.procargs2", err)
		}
		if args, env, err = decodeProcArgs(data); err == nil {
			break
		}
	}
	return args, env, err
}

func exe(pid int) (string, error) {
	const flavor, size = 11, 4096 // PROC_PIDPATHINFO
	r, err := procInfo(pid, flavor, size)
	return cString(r), err
}

func workDir(pid int) (string, error) {
	const flavor, size, path = 9, 2352, 152 // PROC_PIDVNODEPATHINFO
	r, err := procInfo(pid, flavor, size)
	return r.text(path, 1024), err
}

func usage(pid int) (Usage, error) {
	r, err := procInfo(pid, taskFlavor, taskSize)
	u := Usage{Memory: r.uint64(taskResident)}
	// The times are in ticks, which are nanoseconds only on Intel.
	if perSecond, err := unix.SysctlUint64("hw.tbfrequency"); err == nil && perSecond > 0 {
		u.CPU = time.Duration(float64(r.uint64(taskUserTime)+r.uint64(taskSystemTime)) / float64(perSecond) * float64(time.Second))
	}
	return u, err
}

// procInfo is libproc's proc_pidinfo. Its record has the size asked for, even
// after an error.
func procInfo(pid int, flavor, size uintptr) (record, error) {
	const callPIDInfo = 2
	r := make(record, size)
	//nolint:staticcheck // x/sys has no wrapper, and libproc would need cgo
	_, _, errno := unix.Syscall6(unix.SYS_PROC_INFO, callPIDInfo, uintptr(pid), flavor, 0, uintptr(unsafe.Pointer(&r[0])), size)
	if errno != 0 {
		return r, os.NewSyscallError("proc_info", errno)
	}
	return r, nil
}

// The build fails unless the decoder's offsets are those of x/sys.
func _() {
	var (
		k    unix.KinfoProc
		same [1]struct{}
	)
	const eproc = unsafe.Offsetof(k.Eproc)
	_ = same[xnuSize-unsafe.Sizeof(k)]
	_ = same[xnuStart-unsafe.Offsetof(k.Proc.P_starttime)]
	_ = same[xnuFlags-unsafe.Offsetof(k.Proc.P_flag)]
	_ = same[xnuState-unsafe.Offsetof(k.Proc.P_stat)]
	_ = same[xnuPID-unsafe.Offsetof(k.Proc.P_pid)]
	_ = same[xnuName-unsafe.Offsetof(k.Proc.P_comm)]
	_ = same[xnuUID-eproc-unsafe.Offsetof(k.Eproc.Ucred)-unsafe.Offsetof(k.Eproc.Ucred.Uid)]
	_ = same[xnuParent-eproc-unsafe.Offsetof(k.Eproc.Ppid)]
	_ = same[xnuGroup-eproc-unsafe.Offsetof(k.Eproc.Pgid)]
}
