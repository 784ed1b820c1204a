//go:build unix

package shapes

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// exit is quicker than os.Exit under the race detector, which lingers a second.
func exit(status int) { syscall.Exit(status) }

// bequeath gives a command its traits and its pipes, either of which may be nil.
func bequeath(cmd *exec.Cmd, traits trait, arrivals, presence *os.File) (handles, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: traits&ownGroup != 0, Setsid: traits&ownSession != 0}
	cmd.ExtraFiles = []*os.File{arrivals, presence}
	return handles{arrivals: 3, presence: 4}, nil
}

func start(cmd *exec.Cmd) (*os.Process, error) {
	err := cmd.Start()
	return cmd.Process, err
}

func (m *member) wakeNeighbours() {
	if m.parent > 1 && os.Getppid() == m.parent {
		_ = unix.Kill(m.parent, unix.SIGCONT) // a dead neighbour needs no waking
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

// reapChildren spares a first process that reaps nothing, as in some containers,
// the zombies of a wide tree that has left by its own will.
func (m *member) reapChildren() {
	for _, pid := range m.children {
		for {
			if _, err := unix.Wait4(pid, nil, 0, nil); err != unix.EINTR {
				break
			}
		}
	}
}
