package waitstatus

import "syscall"

// KillIfStopped returns nil: here a wait returns only for a child that has ended.
func KillIfStopped(int, syscall.WaitStatus) error { return nil }
