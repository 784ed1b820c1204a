package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/windows"
)

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

// pressCtrlC first moves to a console of its own, since the key reaches every
// process of a console.
func pressCtrlC(file string, argv []string) error {
	const isolated = "FIXTURE_HAS_OWN_CONSOLE"
	if os.Getenv(isolated) == "" {
		cmd := exec.Command("fixture", os.Args[1:]...)
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), isolated+"=yes"), os.Stdout, os.Stderr
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
		return cmd.Run()
	}
	// Whether Ctrl-C is ignored is inherited, and a CI agent may have said so.
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetConsoleCtrlHandler").Call(0, 0)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	err := errors.Join(awaitFile(file), windows.GenerateConsoleCtrlEvent(windows.CTRL_C_EVENT, 0))
	_ = cmd.Wait() // the status is printed
	fmt.Printf("status %#x\n", uint32(cmd.ProcessState.ExitCode()))
	return err
}

func signalNamed(string) syscall.Signal { return syscall.SIGKILL }
