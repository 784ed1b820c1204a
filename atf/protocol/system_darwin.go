package protocol

import (
	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/atf/model"
)

// The "uname -p" of macOS names the processor's family.
func architecture(platform string) string {
	if platform == "x86_64" {
		return "i386"
	}
	return "arm"
}

func physicalMemory() model.Size {
	size, _ := unix.SysctlUint64("hw.memsize")
	return model.Size(size)
}

func freeSpace(dir string) (model.Size, error) {
	var info unix.Statfs_t
	err := unix.Statfs(dir, &info)
	return model.Size(info.Bavail) * model.Size(info.Bsize), err
}
