package resource

import (
	"io/fs"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

const (
	pollInterval        = 200 * time.Millisecond
	threadsAreProcesses = false
	processesPerSlot    = 0
)

func shortageErrnos() [kindCount][]syscall.Errno {
	return [kindCount][]syscall.Errno{
		Memory: {
			windows.ERROR_NOT_ENOUGH_MEMORY, windows.ERROR_OUTOFMEMORY, windows.ERROR_NO_SYSTEM_RESOURCES,
			windows.ERROR_COMMITMENT_LIMIT, windows.ERROR_NOT_ENOUGH_QUOTA,
		},
		Space: {windows.ERROR_DISK_FULL, windows.ERROR_HANDLE_DISK_FULL},
	}
}

func systemGauges() (processes, memory gauge, closeAll func()) { return gauge{}, gauge{}, func() {} }

func readDisk(dir string) diskRoom {
	var free uint64
	path, err := windows.UTF16PtrFromString(dir)
	if err != nil || windows.GetDiskFreeSpaceEx(path, &free, nil, nil) != nil {
		return diskRoom{}
	}
	return diskRoom{bytes: int64(min(free, 1<<60)), countsBytes: true}
}

// sizeOnDisk reports false for a link or a junction, which may lead anywhere.
func sizeOnDisk(info, _ fs.FileInfo) (bytes int64, isOwn bool) {
	return info.Size(), info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0
}
