//go:build unix

package protocol

import (
	"errors"
	"io/fs"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/atf/model"
)

// crlfIsNative says whether programs here end lines with CRLF unasked.
const crlfIsNative = false

func uname() model.Host {
	// Whatever fits is filled in even on an error: a BSD's version may not.
	var name unix.Utsname
	_ = unix.Uname(&name)
	return model.Host{
		OS:      runtime.GOOS,
		System:  unix.ByteSliceToString(name.Sysname[:]),
		Name:    unix.ByteSliceToString(name.Nodename[:]),
		Release: unix.ByteSliceToString(name.Release[:]),
		Version: unix.ByteSliceToString(name.Version[:]),
		Machine: unix.ByteSliceToString(name.Machine[:]),
	}
}

func isPrivileged() bool { return os.Geteuid() == 0 }

func isExecutable(info fs.FileInfo) bool { return !info.IsDir() && info.Mode()&0o111 != 0 }

func isBadFormat(err error) bool { return errors.Is(err, unix.ENOEXEC) }

func programSuffixes() []string { return []string{""} }
