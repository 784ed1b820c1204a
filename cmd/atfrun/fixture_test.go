package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/proclist"
)

// patience bounds every wait, and the life of every fixture.
const patience = time.Minute

// fixtureMain is the command "fixture", which gives the scripts the same few
// tools on every system.
func fixtureMain() {
	time.AfterFunc(patience, func() { os.Exit(99) })
	if err := runFixture(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func runFixture(verb string, args []string) error {
	switch verb {
	case "args":
		_, err := fmt.Printf("%q\n", args)
		return err
	case "cat":
		_, err := io.Copy(os.Stdout, os.Stdin)
		return err
	case "exit": // STATUS
		status, _ := strconv.Atoi(args[0])
		os.Exit(status)
	case "await": // FILE
		return awaitFile(args[0])
	case "hang": // PIDFILE
		return announceAndHang(args[0])
	case "daemon": // PIDFILE: leaves a detached process that hangs
		return startDaemon(args[0])
	case "parent": // PIDFILE CHILD_PIDFILE: hangs above a detached child
		return errors.Join(startDaemon(args[1]), announceAndHang(args[0]))
	case "listen": // PIDFILE: prints each signal, and leaves at SIGTERM
		return listen(args[0])
	case "hog": // PIDFILE: hangs once it has used 150 MiB and over a second of processor time
		return hog(args[0])
	case "hog-daemon": // PIDFILE: leaves a detached hog
		return startDetached("hog", args[0])
	case "busy", "chatty": // DURATION: computes in silence, or prints and sleeps
		return work(verb == "chatty", args[0])
	case "ctrl-c": // FILE COMMAND...: presses it once the file exists, and prints the status
		return pressCtrlC(args[0], args[1:])
	}
	return fmt.Errorf("unknown fixture %q", verb)
}

func announceAndHang(pidFile string) error {
	if err := announce(pidFile); err != nil {
		return err
	}
	select {}
}

// announce writes the process's identity, all at once.
func announce(pidFile string) error {
	self, err := proclist.Find(os.Getpid())
	if err != nil {
		return err
	}
	if err := os.WriteFile(pidFile+".new", fmt.Appendln(nil, self.PID, self.Start), 0o644); err != nil {
		return err
	}
	return os.Rename(pidFile+".new", pidFile)
}

func hog(pidFile string) error {
	memory := bytes.Repeat([]byte{1}, 150<<20)
	defer runtime.KeepAlive(memory)
	for self := (proclist.ID{PID: os.Getpid()}); ; {
		if usage, err := self.Usage(); err != nil || usage.CPU > 1100*time.Millisecond {
			return errors.Join(err, announceAndHang(pidFile))
		}
	}
}

func work(chatty bool, duration string) error {
	length, err := time.ParseDuration(duration)
	for began := time.Now(); time.Since(began) < length; {
		if chatty {
			fmt.Println("still here")
			time.Sleep(20 * time.Millisecond)
		}
	}
	return err
}

func startDaemon(pidFile string) error { return startDetached("hang", pidFile) }

func startDetached(verb, pidFile string) error {
	_ = os.Remove(pidFile) // an attempt that ran out of time may have left it
	cmd := exec.Command("fixture", verb, pidFile)
	cmd.SysProcAttr = detached()
	if err := cmd.Start(); err != nil {
		return err
	}
	return awaitFile(pidFile)
}

func listen(pidFile string) error {
	received := make(chan os.Signal, 8)
	signal.Notify(received, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGTERM)
	if err := announce(pidFile); err != nil {
		return err
	}
	for count := 1; ; count++ {
		sig := <-received
		fmt.Printf("signal number %d is %v\n", count, sig)
		if sig == syscall.SIGTERM {
			return nil
		}
	}
}

func awaitFile(path string) error {
	return eventually(func() error {
		_, err := os.Stat(path)
		return err
	})
}

// eventually returns nil as soon as check does, or else its last error.
func eventually(check func() error) error {
	for deadline := time.Now().Add(patience / 2); ; time.Sleep(10 * time.Millisecond) {
		if err := check(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}
