// Package execvp finds a program as C's execvp does. Package os/exec does not: it
// refuses the current directory, and has no list for when PATH is unset.
package execvp

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"syscall"
)

// Search calls start with each file that name may stand for, until one starts or fails
// in a way that another directory cannot mend. It returns that result. If none is left,
// it returns a refusal of permission if there was one, or else the last error.
func Search(name string, start func(path string) error) error {
	if name == "" {
		return syscall.ENOENT // NetBSD's kernel would take it for the current directory
	}
	dirs, ok := os.LookupEnv("PATH")
	if strings.Contains(name, "/") {
		dirs = ""
	} else if !ok {
		dirs = defaultPath()
	}
	var failure error
	for dir := range strings.SplitSeq(dirs, ":") {
		path := name
		if dir != "" {
			path = dir + "/" + name
		}
		_, err := os.Stat(path) // far cheaper than a fork
		if err = errors.Unwrap(err); err == nil {
			err = start(path)
		}
		switch errno, _ := errors.AsType[syscall.Errno](err); errno {
		case syscall.EACCES, syscall.ENOENT, syscall.ENOTDIR, syscall.ESTALE, syscall.ENODEV, syscall.ETIMEDOUT:
			if !errors.Is(failure, syscall.EACCES) {
				failure = err
			}
		default:
			return err
		}
	}
	return failure
}

// defaultPath is that of each system's C library.
func defaultPath() string {
	switch runtime.GOOS {
	case "freebsd":
		return "/sbin:/bin:/usr/sbin:/usr/bin:/usr/local/sbin:/usr/local/bin"
	case "netbsd":
		return "/usr/bin:/bin:/usr/pkg/bin:/usr/local/bin"
	case "darwin":
		return "/usr/bin:/bin"
	}
	return "/bin:/usr/bin"
}
