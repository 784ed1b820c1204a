//go:build !windows

package msys

import "os/exec"

// Prepare has nothing to do where a program is handed a list of arguments.
func Prepare(*exec.Cmd) error { return nil }

func detach(*exec.Cmd) {}
