//go:build unix

package hostshell

import (
	"os/exec"
	"runtime"
)

// Named returns the shell with the given path or name.
func Named(name string) Shell { return program(name) }

// systemShell prefers bash on Linux, because ATF is built to use it there and
// suites have come to rely on that.
func systemShell() Shell {
	if runtime.GOOS == "linux" {
		for _, name := range []string{"/bin/bash", "bash"} {
			if path, err := exec.LookPath(name); err == nil {
				return Shell{Argv: []string{path}}
			}
		}
	}
	return Shell{Argv: []string{"/bin/sh"}}
}
