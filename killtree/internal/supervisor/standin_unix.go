//go:build unix

package supervisor

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/internal/sigaction"
	"github.com/atfrun/atfrun/killtree/internal/scope"
)

// extraFiles returns the descriptors that a stand-in was started with, from 3 up to
// its socket. Higher ones reach the command by themselves.
func (s *server) extraFiles() []*os.File {
	files := make([]*os.File, s.control-3)
	for fd := 3; fd < s.control; fd++ {
		if inherited(fd) {
			files[fd-3] = os.NewFile(uintptr(fd), "inherited")
		}
	}
	return files
}

func passedOn() []os.Signal {
	return []os.Signal{unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2}
}

// prepareSignals has the command ignore what the owner ignores, as it would if the owner
// started it. It catches the other signals that are passed on before the command can send one.
// One that the command's group gets before the stand-in has left that thus arrives twice.
func prepareSignals(ignored sigaction.Set) chan os.Signal {
	sigaction.IgnoreAll(ignored)
	received := make(chan os.Signal, 8)
	for _, sig := range passedOn() {
		if !ignored.Has(sig.(unix.Signal)) {
			signal.Notify(received, sig)
		}
	}
	return received
}

// detachFromOwner moves a stand-in out of the owner's session and group, which the
// command has just inherited. It also closes the stand-in's copy of the
// command's stdin, whose writer must notice when the command has gone.
//
// A new group in the same session would not do. The stand-in, as a parent in that
// other group, would keep the owner's group from being orphaned. When the stand-in
// exited, the kernel could then send the whole group SIGHUP.
func (s *server) detachFromOwner(root *scope.Root, signals chan os.Signal) {
	_, _ = unix.Setsid()               // only a group leader is refused, and this is none
	_ = unix.Dup2(int(s.null.Fd()), 0) // both are open
	// What the owner sends to its exec.Cmd's Process is meant for the command.
	signal.Notify(signals, passedOn()...)
	go func() {
		for received := range signals {
			_ = s.scope.Signal(root.PID, received) // it may have exited
		}
	}()
}

// exitWhenIdle exits once no process of the tree is left, so that an owner that
// waits for its exec.Cmd rather than for the tree can go on.
func (s *server) exitWhenIdle(idle bool) {
	for s.mu.Lock(); !idle; idle = s.scope.ResetIfIdle() {
		s.mu.Unlock()
		time.Sleep(100 * time.Millisecond)
		s.mu.Lock()
	}
	_ = s.scope.Close() // a cgroup that stays is removed by the next run
	s.send(message{Notice: true, Idle: true})
	s.exit()
}

// exitWithStatus ends this process as status says that the command ended.
func exitWithStatus(status syscall.WaitStatus) {
	if !status.Signaled() {
		syscall.Exit(status.ExitStatus())
	}
	// The command's core file must not be overwritten with ours.
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
	forbidCore()
	sigaction.Raise(status.Signal())
	syscall.Exit(128 + int(status.Signal()))
}
