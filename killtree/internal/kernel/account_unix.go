//go:build unix

package kernel

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

// AccountOf returns what a child that has been waited for had consumed.
func AccountOf(state *os.ProcessState) Account { return accountOf(state.SysUsage().(*syscall.Rusage)) }

func accountOf(usage *syscall.Rusage) Account {
	account := Account{ReapedCPU: time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), PeakMemory: peakOf(usage)}
	// Until its exec a child has its parent's memory, and that counts towards its peak.
	var own syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &own) == nil && account.PeakMemory > 2*peakOf(&own) {
		account.ProvenMemory = account.PeakMemory
	}
	return account
}

func peakOf(usage *syscall.Rusage) uint64 {
	if runtime.GOOS == "darwin" {
		return uint64(usage.Maxrss)
	}
	return uint64(usage.Maxrss) << 10
}
