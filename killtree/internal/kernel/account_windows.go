package kernel

import (
	"os"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// AccountOf returns what a child that has been waited for had consumed.
func AccountOf(state *os.ProcessState) Account {
	return Account{ReapedCPU: state.UserTime() + state.SystemTime()}
}

// The messages by which a job tells that it has refused something.
const (
	jobOutOfProcesses = 3
	jobOutOfMemory    = 10
)

// SetLimits has the job refuse memory and processes beyond the limits.
func (j *Job) SetLimits(limits Limits) (err error) {
	if j.port == 0 {
		if j.port, err = windows.CreateIoCompletionPort(windows.InvalidHandle, 0, 0, 1); err != nil {
			return os.NewSyscallError("CreateIoCompletionPort", err)
		}
		association := struct { // JOBOBJECT_ASSOCIATE_COMPLETION_PORT
			key  uintptr
			port windows.Handle
		}{port: j.port}
		if err := setJobInformation(j.handle, windows.JobObjectAssociateCompletionPortInformation, &association); err != nil {
			return err
		}
	}
	information := defaultJobLimits()
	if limits.Memory > 0 {
		information.BasicLimitInformation.LimitFlags |= windows.JOB_OBJECT_LIMIT_JOB_MEMORY
		information.JobMemoryLimit = uintptr(min(limits.Memory, uint64(^uintptr(0))))
	}
	if limits.Processes > 0 {
		information.BasicLimitInformation.LimitFlags |= windows.JOB_OBJECT_LIMIT_ACTIVE_PROCESS
		// One more is for the console's host, which is not the command's doing.
		information.BasicLimitInformation.ActiveProcessLimit = uint32(min(limits.Processes, 1<<30) + 1)
	}
	return setJobInformation(j.handle, windows.JobObjectExtendedLimitInformation, &information)
}

// TakeAccount returns what the job has consumed since the last call. Wine tells nothing.
func (j *Job) TakeAccount() Account {
	var account Account
	var times struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		user, kernel int64
		_            [2]int64
		_            [4]uint32
	}
	if queryJobInformation(j.handle, windows.JobObjectBasicAccountingInformation, &times) == nil {
		total := time.Duration(times.user+times.kernel) * 100
		account.ContainerCPU, j.takenCPU = total-j.takenCPU, total
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	if queryJobInformation(j.handle, windows.JobObjectExtendedLimitInformation, &limits) == nil {
		account.PeakMemory = uint64(limits.PeakJobMemoryUsed)
	}
	var (
		message uint32
		// The second is a pid, and so must not be kept as a pointer.
		key, pid uintptr
	)
	for j.port != 0 && windows.GetQueuedCompletionStatus(j.port, &message, &key, (**windows.Overlapped)(unsafe.Pointer(&pid)), 0) == nil {
		account.Add(Account{OutOfMemory: message == jobOutOfMemory, OutOfProcesses: message == jobOutOfProcesses})
	}
	return account
}

func setJobInformation[T any](job windows.Handle, class uint32, information *T) error {
	var pin runtime.Pinner // x/sys takes the address as a number
	pin.Pin(information)
	defer pin.Unpin()
	_, err := windows.SetInformationJobObject(job, class, uintptr(unsafe.Pointer(information)), uint32(unsafe.Sizeof(*information)))
	return os.NewSyscallError("SetInformationJobObject", err)
}

func queryJobInformation[T any](job windows.Handle, class int32, information *T) error {
	var pin runtime.Pinner // x/sys takes the address as a number
	pin.Pin(information)
	defer pin.Unpin()
	return windows.QueryInformationJobObject(job, class, uintptr(unsafe.Pointer(information)), uint32(unsafe.Sizeof(*information)), nil)
}
