//go:build amd64 || arm64

package probe

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/rawcall"
)

const (
	sysDup        = unix.SYS_DUP3
	sysSigpending = unix.SYS_RT_SIGPENDING

	// maxCoreSize is the largest page. A core that is cut short still counts as dumped.
	maxCoreSize = 64 << 10
)

// handlerAction names a restorer only because amd64 insists on one.
func handlerAction(handler uintptr) action {
	const onStack, hasRestorer = 0x8000000, 0x4000000
	return action{handler, onStack | hasRestorer, handler}
}

//go:nosplit
//go:norace
func closeUnused() {
	if rawcall.Call(unix.SYS_CLOSE_RANGE, firstUnusedFD, 1<<31, 0, 0) == 0 {
		return
	}
	// Before Linux 5.9. The lab's pipes are the newest, so few descriptors lie above them.
	for fd := uintptr(firstUnusedFD); fd < bare.descriptors[lifelineFD]+1024; fd++ {
		rawcall.Call(unix.SYS_CLOSE, fd, 0, 0, 0)
	}
}

//go:nosplit
//go:norace
func shrinkCore() {}

// makeUndumpable stops a core that would go to a program, for which no limit counts.
//
//go:nosplit
//go:norace
func makeUndumpable() bool { return rawcall.Call(unix.SYS_PRCTL, unix.PR_SET_DUMPABLE, 0, 0, 0) == 0 }

func corePattern() (string, error) {
	pattern, err := os.ReadFile("/proc/sys/kernel/core_pattern")
	return strings.TrimSpace(string(pattern)), err
}

// isPending reports whether a signal is pending for a process or for its one thread.
func isPending(pid int, number syscall.Signal) (bool, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return false, err
	}
	var pending rawcall.Sigset
	for line := range strings.Lines(string(status)) {
		if key, value, _ := strings.Cut(line, ":"); key == "SigPnd" || key == "ShdPnd" {
			bits, err := strconv.ParseUint(strings.TrimSpace(value), 16, 64)
			if err != nil {
				return false, fmt.Errorf("%s of process %d: %w", key, pid, err)
			}
			pending[0] |= uint(bits)
		}
	}
	return pending.Has(number), nil
}
