package probe

import (
	"cmp"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

type jobHandle windows.Handle

func needJobs() error { return nil }

func createJob(limits jobLimits) (jobHandle, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, unavailable("CreateJobObject: " + err.Error())
	}
	var info windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	info.BasicLimitInformation.LimitFlags = uint32(limits)
	// The wrapper in x/sys takes a uintptr, which would be stale if the stack moved.
	set := windows.NewLazySystemDLL("kernel32.dll").NewProc("SetInformationJobObject")
	if ok, _, err := set.Call(uintptr(handle), windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(info)); ok == 0 {
		jobHandle(handle).close()
		return 0, os.NewSyscallError(set.Name, err)
	}
	return jobHandle(handle), nil
}

func (j jobHandle) assign(p *os.Process) error {
	var refusal error
	err := p.WithHandle(func(process uintptr) {
		refusal = windows.AssignProcessToJobObject(windows.Handle(j), windows.Handle(process))
	})
	return cmp.Or(err, refusal)
}

func (j jobHandle) terminate() error { return windows.TerminateJobObject(windows.Handle(j), 1) }

func (j jobHandle) close() { _ = windows.CloseHandle(windows.Handle(j)) }
