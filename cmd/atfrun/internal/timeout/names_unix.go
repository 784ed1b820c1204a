//go:build unix

package timeout

import (
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// The real-time signals of Linux, as the GNU C library numbers them.
const firstRealTime, lastRealTime = 34, 64

// parseSignal reads a name, with or without SIG and in any case, or a number. As for
// kill, the number may be a shell's exit status for the signal.
func parseSignal(text string) (syscall.Signal, error) {
	name, isPrefixed := strings.CutPrefix(strings.ToUpper(text), "SIG")
	sig := signalNamed(name)
	if n, err := strconv.ParseUint(name, 10, 31); err == nil {
		switch sig = syscall.Signal(n); {
		case isPrefixed:
		case n < 255:
			sig %= 128
		default:
			sig %= 256 // ksh adds 256
		}
	}
	if signalName(sig) == "" {
		return 0, errors.New("no such signal")
	}
	return sig, nil
}

// signalNamed returns -1 for an unknown name.
func signalNamed(name string) syscall.Signal {
	if sig, ok := map[string]syscall.Signal{"EXIT": 0, "ABRT": unix.SIGABRT, "IOT": unix.SIGABRT, "CLD": unix.SIGCHLD, "POLL": unix.SIGIO}[name]; ok {
		return sig
	}
	if sig := unix.SignalNum("SIG" + name); sig != 0 {
		return sig
	}
	for prefix, base := range map[string]int{"RTMIN": firstRealTime, "RTMAX": lastRealTime} {
		if rest, ok := strings.CutPrefix(name, prefix); ok && runtime.GOOS == "linux" {
			offset, err := strconv.ParseInt(rest, 10, 8)
			if n := base + int(offset); (err == nil || rest == "") && n >= firstRealTime && n <= lastRealTime {
				return syscall.Signal(n)
			}
		}
	}
	return -1
}

// signalName returns "" for a number that is no signal.
func signalName(sig syscall.Signal) string {
	switch {
	case sig == 0:
		return "EXIT"
	case sig == unix.SIGABRT:
		return "ABRT" // which x/sys calls IOT on the BSDs
	case runtime.GOOS == "linux" && sig == unix.SIGIO:
		return "POLL"
	case runtime.GOOS != "linux" || sig < firstRealTime || sig > lastRealTime:
		return strings.TrimPrefix(unix.SignalName(sig), "SIG")
	case sig <= (firstRealTime+lastRealTime)/2:
		return strings.TrimSuffix(fmt.Sprintf("RTMIN+%d", sig-firstRealTime), "+0")
	}
	return strings.TrimSuffix(fmt.Sprintf("RTMAX-%d", lastRealTime-sig), "-0")
}
