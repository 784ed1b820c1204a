//go:build unix

package main

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func pressCtrlC(string, []string) error {
	return errors.New("on Unix the scripts have a real terminal")
}

func signalNamed(name string) syscall.Signal { return unix.SignalNum(name) }
