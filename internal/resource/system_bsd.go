//go:build unix && !linux

package resource

import "time"

const (
	// pollInterval is long, since each poll lists the processes.
	pollInterval        = 200 * time.Millisecond
	threadsAreProcesses = false
	processesPerSlot    = 1
)

func systemGauges() (processes, memory gauge, closeAll func()) {
	processes = userLimitGauge(func(limit int64) (int64, bool) {
		count, known := countOwnProcesses()
		return limit - count, known
	})
	processes.listsProcesses = true
	return processes, gauge{}, func() {}
}
