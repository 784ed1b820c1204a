//go:build unix && !linux

package probe

import (
	"os"

	"golang.org/x/sys/unix"
)

func forbidCore() error {
	return os.NewSyscallError("setrlimit", unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}))
}
