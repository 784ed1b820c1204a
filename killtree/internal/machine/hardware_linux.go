package machine

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

func describeHardware(info *Info) {
	cpuinfo := read("/proc/cpuinfo")
	info.CPU = cmp.Or(field(cpuinfo, "model name", ":"), field(cpuinfo, "Model", ":"), field(cpuinfo, "cpu", ":"))
	info.Distribution = strings.Trim(field(read("/etc/os-release"), "PRETTY_NAME", "="), `"'`)

	var signs []string
	if slices.Contains(strings.Fields(field(cpuinfo, "flags", ":")), "hypervisor") {
		sign := "virtual machine"
		if vendor := strings.TrimSpace(read("/sys/class/dmi/id/sys_vendor")); vendor != "" {
			sign += " (" + vendor + ")"
		}
		signs = append(signs, sign)
	}
	if slices.ContainsFunc([]string{"/.dockerenv", "/run/.containerenv", "/run/systemd/container"}, exists) {
		signs = append(signs, "container")
	}
	info.Virtual = strings.Join(signs, ", ")
}

func read(path string) string {
	data, _ := os.ReadFile(path) // A missing file leaves its fact unknown.
	return string(data)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// field returns the value on the first line of text that has the given name.
func field(text, name, separator string) string {
	for line := range strings.Lines(text) {
		if key, value, ok := strings.Cut(line, separator); ok && strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
