package signals

import (
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// Init has nothing to do.
func Init() {}

func restoreQuit() {}

// Die ends the process with the status of one that Ctrl-C ended, the nearest
// that Windows has to death by a signal.
func Die(syscall.Signal) { windows.ExitProcess(uint32(windows.STATUS_CONTROL_C_EXIT)) }

// Windows has no Ctrl-Z.
func suspendSignals() []os.Signal { return nil }

type suspender struct{ signals chan os.Signal }

func newSuspender() suspender                       { return suspender{} }
func (*suspender) handle(os.Signal, func(), func()) {}
