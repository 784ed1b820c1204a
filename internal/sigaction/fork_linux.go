//go:build !amd64

package sigaction

import "syscall"

const sysFork, forkFlags = syscall.SYS_CLONE, syscall.SIGCHLD
