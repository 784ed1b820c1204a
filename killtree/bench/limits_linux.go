package bench

import (
	"os"
	"strconv"
	"strings"

	"github.com/atfrun/atfrun/internal/cgrouppath"
)

const threadsAreTasks = true

func systemLimits(tasks int64) resourceLimits {
	var limits resourceLimits
	for _, name := range []string{"pid_max", "threads-max"} {
		if n, ok := readNumber("/proc/sys/kernel/"+name, ""); ok {
			limits = append(limits, limit{name: "kernel." + name, left: n - tasks})
		}
	}
	if kib, ok := readNumber("/proc/meminfo", "MemAvailable:"); ok {
		limits = append(limits, limit{name: "the machine's memory", left: kib << 10, memory: true})
	}
	cgroups, _ := cgrouppath.Read() // there may be none
	return append(limits, cgroupLimits(cgroups.Lineage("pids"), cgroups.Lineage("memory"))...)
}

// cgroupLimits reads the limits that a container or a systemd slice sets, from the
// directories of our cgroups and their ancestors.
func cgroupLimits(pidsDirs, memoryDirs []string) (limits resourceLimits) {
	for _, dir := range pidsDirs {
		if most, ok := readNumber(dir+"/pids.max", ""); ok {
			used, _ := readNumber(dir+"/pids.current", "")
			limits = append(limits, limit{name: dir + "/pids.max", left: most - used})
		}
	}
	for _, dir := range memoryDirs {
		// The memory in use is not deducted: it is mostly cache, which the kernel can reclaim.
		for _, file := range []string{dir + "/memory.max", dir + "/memory.limit_in_bytes"} {
			if most, ok := readNumber(file, ""); ok {
				limits = append(limits, limit{name: file, left: most, memory: true})
			}
		}
	}
	return limits
}

// readNumber returns the number that follows a label in a file.
func readNumber(file, label string) (int64, bool) {
	text, _ := os.ReadFile(file) // a missing file has no number
	_, rest, _ := strings.Cut(string(text), label)
	for word := range strings.FieldsSeq(rest) {
		n, err := strconv.ParseInt(word, 10, 64)
		return n, err == nil
	}
	return 0, false
}
