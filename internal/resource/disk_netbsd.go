package resource

import "golang.org/x/sys/unix"

func readDisk(dir string) diskRoom {
	var info unix.Statvfs_t
	if unix.Statvfs(dir, &info) != nil {
		return diskRoom{}
	}
	return newDiskRoom(uint64(info.Frsize), info.Blocks, info.Bavail, info.Files, info.Ffree) //nolint:unconvert,nolintlint // its type differs by machine
}
