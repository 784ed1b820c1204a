//go:build unix

package supervisor

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
)

const (
	// processName differs from the owner's name, so that killing the owner by name
	// leaves the supervisor alive to end the tree.
	processName = "killtree"
	// controlFlag, followed by the socket's descriptor, is the first argument.
	controlFlag = "--killtree-supervisor="
	// restartFlag may follow it. It asks for [restartWithDefaultSignals].
	restartFlag = "--default-signals"
)

var initialized atomic.Bool

// Init serves, and never returns, if this process was started as a supervisor.
func Init() {
	initialized.Store(true)
	restart := len(os.Args) == 3 && os.Args[2] == restartFlag
	if len(os.Args) != 2 && !restart {
		return
	}
	number, ok := strings.CutPrefix(os.Args[1], controlFlag)
	if fd, err := strconv.Atoi(number); ok && err == nil && fd > 2 && Check() == nil {
		if restart {
			restartWithDefaultSignals(os.Args[:2])
		}
		serve(fd)
	}
}

// Check returns why this program cannot be its own supervisor.
func Check() error {
	if !initialized.Load() {
		return errors.New("it needs a supervisor process: call killtree.Init at the top of main")
	}
	// A supervisor runs whatever it is told to, for whoever started it.
	if os.Getuid() != os.Geteuid() || os.Getgid() != os.Getegid() || gainedPrivilege() {
		return errors.New("it needs a supervisor process, which a set-user-ID or otherwise privileged executable must not be")
	}
	return nil
}
