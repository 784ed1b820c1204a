package bench

import (
	"os"
	"path"
	"strconv"
	"strings"
)

const threadsAreTasks = true

func systemLimits(tasks int64) room {
	var r room
	for _, name := range []string{"pid_max", "threads-max"} {
		if n, ok := readNumber("/proc/sys/kernel/"+name, ""); ok {
			r = append(r, limit{name: "kernel." + name, left: n - tasks})
		}
	}
	if kib, ok := readNumber("/proc/meminfo", "MemAvailable:"); ok {
		r = append(r, limit{name: "the machine's memory", left: kib << 10, memory: true})
	}
	membership, _ := os.ReadFile("/proc/self/cgroup") // there may be no cgroups
	return append(r, cgroupLimits("/sys/fs/cgroup", string(membership))...)
}

// cgroupLimits reads the limits of our cgroups and their ancestors, as a
// container or a systemd slice sets them.
func cgroupLimits(mount, membership string) room {
	var r room
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		for group := path.Join("/", fields[2]); ; group = path.Dir(group) {
			dir := path.Join(mount, fields[1], group)
			if most, ok := readNumber(dir+"/pids.max", ""); ok {
				used, _ := readNumber(dir+"/pids.current", "")
				r = append(r, limit{name: dir + "/pids.max", left: most - used})
			}
			// The memory in use is mostly cache that would give way, so it is not deducted.
			for _, file := range []string{dir + "/memory.max", dir + "/memory.limit_in_bytes"} {
				if most, ok := readNumber(file, ""); ok {
					r = append(r, limit{name: file, left: most, memory: true})
				}
			}
			if group == "/" {
				break
			}
		}
	}
	return r
}

// readNumber returns the number that follows a label in a file.
func readNumber(file, label string) (int64, bool) {
	text, _ := os.ReadFile(file) // no file, no number
	_, rest, _ := strings.Cut(string(text), label)
	for word := range strings.FieldsSeq(rest) {
		n, err := strconv.ParseInt(word, 10, 64)
		return n, err == nil
	}
	return 0, false
}
