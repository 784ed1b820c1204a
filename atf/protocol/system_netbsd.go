package protocol

import (
	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/atf/model"
)

func physicalMemory() model.Size {
	size, _ := unix.SysctlUint64("hw.physmem64")
	return model.Size(size)
}

func freeSpace(dir string) (model.Size, error) {
	var info unix.Statvfs_t
	err := unix.Statvfs(dir, &info)
	return model.Size(info.Bavail) * model.Size(info.Frsize), err
}
