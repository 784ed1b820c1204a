//go:build darwin || freebsd

package resource

import "golang.org/x/sys/unix"

func readDisk(dir string) diskRoom {
	var info unix.Statfs_t
	if unix.Statfs(dir, &info) != nil {
		return diskRoom{}
	}
	// FreeBSD's counts fall below zero once root has dipped into its reserve.
	return newDiskRoom(uint64(info.Bsize), info.Blocks, uint64(max(0, info.Bavail)), info.Files, uint64(max(0, info.Ffree))) //nolint:unconvert,nolintlint // the types differ by system
}
