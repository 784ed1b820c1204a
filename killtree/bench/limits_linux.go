package bench

import (
	"os"
	"path"
	"strconv"
	"strings"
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
	membership, _ := os.ReadFile("/proc/self/cgroup") // there may be no cgroups
	return append(limits, cgroupLimits("/sys/fs/cgroup", string(membership))...)
}

// cgroupLimits reads the limits of our cgroups and their ancestors, as a
// container or a systemd slice sets them.
func cgroupLimits(mount, membership string) resourceLimits {
	var limits resourceLimits
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		for group := path.Join("/", fields[2]); ; group = path.Dir(group) {
			dir := path.Join(mount, fields[1], group)
			if most, ok := readNumber(dir+"/pids.max", ""); ok {
				used, _ := readNumber(dir+"/pids.current", "")
				limits = append(limits, limit{name: dir + "/pids.max", left: most - used})
			}
			// The memory in use is not deducted: it is mostly cache, which the kernel can reclaim.
			for _, file := range []string{dir + "/memory.max", dir + "/memory.limit_in_bytes"} {
				if most, ok := readNumber(file, ""); ok {
					limits = append(limits, limit{name: file, left: most, memory: true})
				}
			}
			if group == "/" {
				break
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
