package guard

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/signals"
	"github.com/atfrun/atfrun/killtree"
)

// A relay keeps us alive until the command has dealt with Ctrl-C.
type relay struct{ signals chan os.Signal }

func newRelay() *relay {
	r := &relay{signals: make(chan os.Signal, 8)}
	signals.Catch(r.signals, passedOn()...)
	return r
}

func passedOn() []os.Signal { return signals.Interrupts() }

// startsGrace holds for Ctrl-C too. A command with a grace gets Ctrl-Break in its place, if
// anything, and some programs, such as java and ping, go on after that.
func startsGrace(os.Signal) bool { return true }

func (*relay) watchGroup() {}

// forward sends Ctrl-Break to a command that has a process group of its own, for the sake
// of its grace. Any other has had the Ctrl-C from the console, and gets nothing.
func (*relay) forward(tree *killtree.Tree, sig os.Signal) {
	if sig == os.Interrupt {
		noWait, cancel := context.WithCancel(context.Background())
		cancel()
		_ = tree.Terminate(noWait) // the command may go on
	}
}

func (r *relay) close() { signal.Stop(r.signals) }

// search calls try with the command that argv names, by the rules of Windows.
func search(argv []string, try func(*exec.Cmd) error) error {
	cmd := killtree.CommandIn(context.Background(), "", nil, argv[0], argv[1:]...)
	if failure, ok := errors.AsType[*exec.Error](cmd.Err); ok {
		return &StartError{Name: argv[0], Cause: failure.Err}
	}
	return try(cmd)
}

// Handles have no agreed numbers beyond the three standard ones.
func inheritedFiles() []*os.File { return nil }
