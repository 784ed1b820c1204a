package testenv

import "golang.org/x/sys/unix"

// ptsName is TIOCPTSNAME. The one in package unix is NetBSD 6's, for a smaller Ptmget.
const ptsName = 0x48087448

func openPty() (master int, name string, err error) {
	if master, err = unix.Open("/dev/ptmx", ptyFlags, 0); err != nil {
		return -1, "", err
	}
	if err = unix.IoctlSetInt(master, unix.TIOCGRANTPT, 0); err != nil {
		return master, "", err
	}
	names, err := unix.IoctlGetPtmget(master, ptsName)
	return master, unix.ByteSliceToString(names.Sn[:]), err
}
