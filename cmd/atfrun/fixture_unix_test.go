//go:build unix

package main

import (
	"syscall"

	"golang.org/x/sys/unix"
)

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func signalNamed(name string) syscall.Signal { return unix.SignalNum(name) }
