//go:build unix

package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/testdata/testenv"
)

// A pty is a terminal that needs nothing installed. Its screen is all that was
// ever written to it, so it calls itself dumb: a status that is drawn ten times a
// second would pile up there, and searching that would starve a slow machine.
type pty struct {
	master     *os.File
	transcript string
}

func startPty(ts *testscript.TestScript) terminal {
	master, slave, err := testenv.OpenPty()
	if errors.Is(err, testenv.ErrNoPty) {
		stateOf(ts).t.Skip(err.Error())
	}
	ts.Check(err)
	p := pty{master, ts.MkAbs(".transcript")}
	ts.Defer(func() { p.master.Close() })
	defer slave.Close()
	ts.Check(unix.IoctlSetWinsize(int(slave.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 50, Col: 200}))
	transcript, err := os.Create(p.transcript)
	ts.Check(err)

	shell := exec.Command("/bin/sh", "-i")
	shell.Dir, shell.Env = ts.Getenv("WORK"), append(terminalEnv(ts), "PS1=ready> ", "TERM=dumb")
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

func (p pty) screen(bool) (string, error) {
	text, err := os.ReadFile(p.transcript)
	return strings.ReplaceAll(string(text), "\r", ""), err
}
