package probe

import (
	"os"

	"golang.org/x/sys/unix"
)

// forbidCore sets no limit, since none counts for a core that goes to a program.
func forbidCore() error {
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}
