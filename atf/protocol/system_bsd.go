//go:build freebsd || netbsd

package protocol

import "golang.org/x/sys/unix"

func architecture(platform string) string {
	if name, err := unix.Sysctl("hw.machine_arch"); err == nil {
		return name
	}
	return platform
}
