//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

const ptyFlags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC

// A pty is a terminal that needs nothing installed. It draws nothing: its screen
// is all that was ever written to it.
type pty struct {
	master     *os.File
	transcript string
}

func startPty(ts *testscript.TestScript) terminal {
	fd, name, err := openPty()
	if fd < 0 {
		stateOf(ts).t.Skip("this machine gives no pseudo-terminal: " + err.Error())
	}
	p := pty{os.NewFile(uintptr(fd), "pty"), ts.MkAbs(".transcript")}
	ts.Defer(func() { p.master.Close() })
	ts.Check(err)
	slave, err := os.OpenFile(name, ptyFlags, 0)
	ts.Check(err)
	defer slave.Close()
	ts.Check(unix.IoctlSetWinsize(int(slave.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 50, Col: 200}))
	transcript, err := os.Create(p.transcript)
	ts.Check(err)

	shell := exec.Command("/bin/sh", "-i")
	shell.Dir, shell.Env = ts.Getenv("WORK"), append(terminalEnv(ts), "PS1=ready> ", "TERM=xterm")
	shell.Stdin, shell.Stdout, shell.Stderr = slave, slave, slave
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	go func() {
		defer transcript.Close()
		_, _ = io.Copy(transcript, p.master) // it ends with an error when the shell does
	}()
	ts.Check(shell.Start())
	ts.Defer(func() {
		_ = shell.Process.Kill() // the kernel then hangs up on what is in the foreground
		_ = shell.Wait()
	})
	return p
}

func (p pty) send(keys string) error {
	_, err := p.master.WriteString(keys)
	return err
}

func (p pty) screen(colours bool) (string, error) {
	text, err := os.ReadFile(p.transcript)
	if !colours {
		text = regexp.MustCompile(`\r|\x1b\[[0-9;?]*[A-Za-z]`).ReplaceAll(text, nil)
	}
	return string(text), err
}
