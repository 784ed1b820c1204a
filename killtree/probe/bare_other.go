//go:build !((linux || netbsd || freebsd) && (amd64 || arm64))

package probe

import (
	"os"
	"syscall"
)

// A bare target needs system calls without the C library, and the kernel's own structures.
const canForkBare = false

const errNoBareTarget = unavailable("the target here is a whole Go process")

func forkBare(cell, *coreDumps, *os.File, *os.File, *os.File) (*os.Process, error) {
	return nil, errNoBareTarget
}

func corePattern() (string, error) { return "", errNoBareTarget }

func isPending(int, syscall.Signal) (bool, error) { return false, errNoBareTarget }
