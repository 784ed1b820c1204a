package resource

import "golang.org/x/sys/unix"

func readDisk(dir string) diskRoom {
	var info unix.Statfs_t
	if unix.Statfs(dir, &info) != nil {
		return diskRoom{}
	}
	return newDiskRoom(uint64(info.Frsize), info.Blocks, info.Bavail, info.Files, info.Ffree)
}
