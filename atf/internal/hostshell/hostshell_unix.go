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

// Verbatim is empty, since no shell here rewrites a command's arguments.
const Verbatim = ""

// RestoreEnvironment has nothing to undo.
func RestoreEnvironment() {}

// MSYSShells returns nothing.
func MSYSShells() []string { return nil }

// MSYSShellOf returns nothing.
func MSYSShellOf(string) []string { return nil }

// NativePath returns path, which means the same to the shell and to us.
func NativePath(path string) string { return path }
