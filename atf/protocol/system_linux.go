package protocol

import (
	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/atf/model"
)

// Linux has one name for both. Debian's "uname -p" says "unknown", which no
// suite asks for.
func architecture(platform string) string { return platform }

func physicalMemory() model.Size {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return 0
	}
	return model.Size(info.Totalram) * model.Size(info.Unit)
}

func freeSpace(dir string) (model.Size, error) {
	var info unix.Statfs_t
	err := unix.Statfs(dir, &info)
	return model.Size(info.Bavail) * model.Size(info.Frsize), err
}
