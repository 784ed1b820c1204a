//go:build !linux

package kernel

import "os/exec"

// ExpendableStarter returns [exec.Cmd.Start], since only Linux lets a process say
// whom to kill when memory runs out.
func ExpendableStarter() func(*exec.Cmd) error { return (*exec.Cmd).Start }
