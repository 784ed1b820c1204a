//go:build unix

package shapes

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// exit avoids os.Exit, which sleeps for a second under the race detector.
func exit(status int) { syscall.Exit(status) }

// configureChild gives a command its traits and its pipes. Either pipe may be nil.
func configureChild(cmd *exec.Cmd, traits trait, rootPipe, witnessPipe *os.File) (handles, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: traits&ownGroup != 0, Setsid: traits&ownSession != 0}
	cmd.ExtraFiles = []*os.File{rootPipe, witnessPipe}
	return handles{rootPipe: 3, witnessPipe: 4}, nil
}

func start(cmd *exec.Cmd) (*os.Process, error) {
	err := cmd.Start()
	return cmd.Process, err
}

func (m *member) wakeNeighbours() {
	if m.parent > 1 && os.Getppid() == m.parent {
		_ = unix.Kill(m.parent, unix.SIGCONT) // it may have just died
	}
	m.wakeChildren()
}

func (m *member) wakeChildren() {
	for _, pid := range m.children {
		_ = unix.Kill(pid, unix.SIGCONT)
	}
}

// stopChildren returns once each child has stopped or died.
func (m *member) stopChildren() {
	for _, pid := range m.children {
		err := unix.Kill(pid, unix.SIGSTOP)
		for again := err == nil; again; again = err == unix.EINTR {
			_, err = unix.Wait4(pid, nil, unix.WUNTRACED, nil)
		}
	}
}

// reapChildren keeps a wide tree that exits by itself from leaving zombies where pid
// 1 reaps nothing, as in some containers.
func (m *member) reapChildren() {
	for _, pid := range m.children {
		for {
			if _, err := unix.Wait4(pid, nil, 0, nil); err != unix.EINTR {
				break
			}
		}
	}
}
