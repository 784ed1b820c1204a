//go:build unix

package machine

import (
	"os"

	"golang.org/x/sys/unix"
)

func describe(info *Info) {
	var name unix.Utsname
	if unix.Uname(&name) == nil {
		info.System = unix.ByteSliceToString(name.Sysname[:])
		info.Kernel = unix.ByteSliceToString(name.Release[:])
	}
	if os.Geteuid() == 0 {
		info.Privileges = "root"
	}
	describeHardware(info)
}
