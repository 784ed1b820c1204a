//go:build darwin || freebsd || netbsd

package scratch

import "golang.org/x/sys/unix"

// protectingFlags are the immutable, append-only and nounlink flags of
// chflags(2), the owner's and then root's. The systems that have one agree on
// its number.
const protectingFlags = 0x2 | 0x4 | 0x10 | 0x20000 | 0x40000 | 0x100000

// unprotected calls do once the file has none of the flags that forbid its
// removal. If they cannot be cleared, do gives the error.
func unprotected(in place, name string, do func() error) error {
	var info unix.Stat_t
	if unix.Fstatat(in.fd, name, &info, unix.AT_SYMLINK_NOFOLLOW) != nil || info.Flags&protectingFlags == 0 {
		return do()
	}
	// Opening a device could act on it, and a link or a socket cannot be opened.
	if kind := info.Mode & unix.S_IFMT; kind == unix.S_IFREG || kind == unix.S_IFDIR {
		fd, err := unix.Openat(in.fd, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
		if err == nil {
			defer unix.Close(fd)
			return unprotectedOpen(fd, do)
		}
	}
	_ = setFlags(in, name, &info, info.Flags&^protectingFlags)
	return do()
}

func unprotectedOpen(fd int, do func() error) error {
	var info unix.Stat_t
	if unix.Fstat(fd, &info) != nil || unix.Fchflags(fd, int(info.Flags&^protectingFlags)) != nil {
		return do()
	}
	err := do()
	// Its other names may be outside the tree, where it must keep its flags.
	if info.Mode&unix.S_IFMT != unix.S_IFDIR && info.Nlink > 1 {
		_ = unix.Fchflags(fd, int(info.Flags)) // whoever may clear them may set them
	}
	return err
}
