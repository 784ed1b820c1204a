//go:build !linux

package kernel

import "github.com/atfrun/atfrun/proclist"

// HidesProcesses reports false: only Linux hides processes that the user may signal.
func HidesProcesses() bool { return false }

func findHiddenChild(int, int) (proclist.Process, bool) { return proclist.Process{}, false }
