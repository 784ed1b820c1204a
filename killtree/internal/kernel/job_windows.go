package kernel

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/proclist"
)

// A Job is a job object that nothing can break away from. Its handle is the
// only one and is not inherited, so its members die with this process.
type Job struct {
	handle windows.Handle
	// port gets the job's messages. It is 0 until the job has limits.
	port windows.Handle
	// takenCPU is the time that TakeAccount has returned so far.
	takenCPU time.Duration
}

// NewJob returns an empty job.
func NewJob() (*Job, error) {
	if Jobs.Disabled() {
		return nil, errors.New("job objects are turned off by " + DisableVariable)
	}
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, os.NewSyscallError("CreateJobObject", err)
	}
	if err := setJobInformation(handle, windows.JobObjectExtendedLimitInformation, new(defaultJobLimits())); err != nil {
		closeHandle(handle)
		return nil, err
	}
	return &Job{handle: handle}, nil
}

func defaultJobLimits() (limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION) {
	// The second flag keeps a crash from waiting on a dialog that nobody will see.
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
	return limits
}

// Assign puts a process that was created suspended into the job.
func (j *Job) Assign(process *os.Process) error {
	return withHandle(process, func(h windows.Handle) error {
		return os.NewSyscallError("AssignProcessToJobObject", windows.AssignProcessToJobObject(j.handle, h))
	})
}

// ResumeProcess starts a process that was created suspended. It resumes the
// process as a whole, since package os closes the handle of the first thread.
func ResumeProcess(process *os.Process) error {
	return withHandle(process, func(h windows.Handle) error {
		if status, _, _ := lazyProcs().resumeProcess.Call(uintptr(h)); status != 0 {
			return os.NewSyscallError("NtResumeProcess", windows.NTStatus(status))
		}
		return nil
	})
}

func withHandle(process *os.Process, use func(windows.Handle) error) (err error) {
	if handleErr := process.WithHandle(func(h uintptr) { err = use(windows.Handle(h)) }); handleErr != nil {
		return handleErr
	}
	return err
}

// PIDs returns the members, those of nested jobs included.
func (j *Job) PIDs() ([]int, error) {
	for room := 64; ; room *= 4 {
		list, err := j.list(room)
		if !errors.Is(err, windows.ERROR_MORE_DATA) && (err != nil || len(list) < room) {
			return list, os.NewSyscallError("QueryInformationJobObject", err)
		}
	}
}

// Empty reports whether the job is known to have no member with a thread. Wine
// lists for ever a process whose parent was killed before giving it its first.
func (j *Job) Empty() bool {
	pids, err := j.PIDs()
	if err != nil || len(pids) == 0 {
		return err == nil
	}
	if slices.ContainsFunc(pids, func(pid int) bool { return !Exited(proclist.ID{PID: pid}) }) {
		return false
	}
	// One of them may have started another before it exited.
	again, err := j.PIDs()
	return err == nil && slices.Equal(again, pids)
}

// list reads JOBOBJECT_BASIC_PROCESS_ID_LIST: two 32-bit counts, then the pids.
func (j *Job) list(room int) ([]int, error) {
	const word = unsafe.Sizeof(uintptr(0))
	const header = int(8 / word)
	buf := make([]uintptr, header+room)
	var pin runtime.Pinner // x/sys takes the address as a number
	pin.Pin(&buf[0])
	defer pin.Unpin()
	err := windows.QueryInformationJobObject(j.handle, windows.JobObjectBasicProcessIdList, uintptr(unsafe.Pointer(&buf[0])), uint32(len(buf))*uint32(word), nil)
	if err != nil {
		return nil, err
	}
	pids := make([]int, min(room, int((*[2]uint32)(unsafe.Pointer(&buf[0]))[1])))
	for i := range pids {
		pids[i] = int(buf[header+i])
	}
	return pids, nil
}

// Kill begins to end every member.
func (j *Job) Kill() error {
	return os.NewSyscallError("TerminateJobObject", windows.TerminateJobObject(j.handle, killedStatus))
}

// Close gives up the job, which kills any member that is left.
func (j *Job) Close() error {
	if j.port != 0 {
		closeHandle(j.port)
	}
	return os.NewSyscallError("CloseHandle", windows.CloseHandle(j.handle))
}
