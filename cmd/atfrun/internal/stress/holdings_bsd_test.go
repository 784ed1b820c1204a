//go:build soak && (freebsd || netbsd)

package stress

import (
	"slices"
	"strconv"
	"time"
)

// sampleInterval allows for the cost of running ps.
const sampleInterval = time.Second

func ownCgroups() []string { return nil }

func addKernelHoldings(held map[string]int, runner int) {
	held["descriptors"], held["zombies"] = descriptorsOf(runner), 0
	rows := ps("-ax", "-o", "pid=", "-o", "ppid=", "-o", "stat=")
	parents := []string{strconv.Itoa(runner)}
	for _, row := range rows {
		if supervisor, err := strconv.Atoi(row[0]); err == nil && row[1] == parents[0] {
			parents = append(parents, row[0])
			held["descriptors"] += descriptorsOf(supervisor)
		}
	}
	for _, row := range rows {
		if slices.Contains(parents, row[1]) && row[2][0] == 'Z' {
			held["zombies"]++
		}
	}
}
