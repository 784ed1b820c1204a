//go:build darwin || freebsd || netbsd

package scratch

import "golang.org/x/sys/unix"

// protectingFlags are the immutable, append-only and nounlink flags of
// chflags(2), the owner's and then root's. The systems that have one agree on
// its number.
const protectingFlags = 0x2 | 0x4 | 0x10 | 0x20000 | 0x40000 | 0x100000

// withFlagsCleared clears the flags that forbid a file's removal, and calls do. If
// they cannot be cleared, the error comes from do.
func withFlagsCleared(in directory, name string, do func() error) error {
	var info unix.Stat_t
	if unix.Fstatat(in.fd, name, &info, unix.AT_SYMLINK_NOFOLLOW) != nil || info.Flags&protectingFlags == 0 {
		return do()
	}
	// Opening a device could act on it, and a link or a socket cannot be opened.
	if kind := info.Mode & unix.S_IFMT; kind == unix.S_IFREG || kind == unix.S_IFDIR {
		fd, err := unix.Openat(in.fd, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
		if err == nil {
			defer unix.Close(fd)
			return withFlagsClearedOnFD(fd, do)
		}
	}
	_ = setFlags(in, name, &info, info.Flags&^protectingFlags)
	return do()
}

func withFlagsClearedOnFD(fd int, do func() error) error {
	var info unix.Stat_t
	if unix.Fstat(fd, &info) != nil || unix.Fchflags(fd, int(info.Flags&^protectingFlags)) != nil {
		return do()
	}
	err := do()
	// The file may have hard links outside the tree, where it must keep its flags.
	if info.Mode&unix.S_IFMT != unix.S_IFDIR && info.Nlink > 1 {
		_ = unix.Fchflags(fd, int(info.Flags)) // whoever may clear them may set them
	}
	return err
}
