//go:build !linux && !darwin && !freebsd && !netbsd

package sigaction

import "syscall"

// Ignored reports false.
func Ignored(syscall.Signal) bool { return false }

// IgnoreAsParentDoes does nothing.
func IgnoreAsParentDoes() {}

// Restore does nothing.
func Restore() {}

// RestoreAll does nothing.
func RestoreAll() {}
