package shapes

import (
	"testing"

	"golang.org/x/sys/windows"
)

func TestSuspendedMembersAreCountedAndLeave(t *testing.T) {
	w, _ := growTree(t, Spec{Shape: "wide", Size: 3})
	suspend := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtSuspendProcess")
	for _, pid := range w.PIDs() {
		openMember(t, w, pid) // its handle keeps the pid from being reused
		h, err := windows.OpenProcess(windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
		if err != nil {
			t.Fatal(err)
		}
		if status, _, _ := suspend.Call(uintptr(h)); status != 0 {
			t.Errorf("NtSuspendProcess: %#x", status)
		}
		_ = windows.CloseHandle(h)
	}
	wantSurvivors(t, w, 3, 3)
}
