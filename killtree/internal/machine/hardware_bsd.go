//go:build darwin || dragonfly || freebsd || netbsd || openbsd

package machine

import (
	"cmp"

	"golang.org/x/sys/unix"
)

// describeHardware tries every system's sysctl name for each fact. A name that this
// kernel lacks gives an empty string.
func describeHardware(info *Info) {
	info.CPU = cmp.Or(sysctl("machdep.cpu.brand_string"), sysctl("machdep.cpu_brand"), sysctl("hw.model"))
	if version := sysctl("kern.osproductversion"); version != "" {
		info.Distribution = "macOS " + version
	}
	switch guest := cmp.Or(sysctl("kern.vm_guest"), sysctl("machdep.hypervisor")); guest {
	case "", "none":
		if present, err := unix.SysctlUint32("kern.hv_vmm_present"); err == nil && present != 0 {
			info.Virtual = "virtual machine"
		}
	default:
		info.Virtual = "virtual machine (" + guest + ")"
	}
}

func sysctl(name string) string {
	value, _ := unix.Sysctl(name)
	return value
}
