//go:build unix

package guard

import (
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/signals"
	"github.com/atfrun/atfrun/killtree"
)

// A relay passes the signals that we receive on to the command.
//
// A terminal's keys signal a whole process group. A command in our group has already
// received the Ctrl-C, and a second one tells many programs to skip their cleanup.
// Go does not say who sent a signal, so on a terminal we keep an idle process, the
// witness, in our group: if the witness got the signal too, so did the command.
type relay struct {
	signals chan os.Signal
	witness *witness
}

func passedOn() []os.Signal {
	return []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2}
}

func newRelay() *relay {
	r := &relay{signals: make(chan os.Signal, 8)}
	signals.CatchFatal(r.signals)
	signals.Catch(r.signals, passedOn()...)
	if signals.InForeground() {
		r.witness = startWitness()
	}
	return r
}

func (r *relay) forward(tree *killtree.Tree, sig os.Signal) {
	if r.witness.gotSignal() {
		r.witness.close()
		r.witness = startWitness()
		ours, _ := unix.Getpgid(0)
		if theirs, err := unix.Getpgid(tree.PID()); err == nil && theirs == ours {
			return
		}
	}
	// These fail only for a command that has ended, or that is not ours to signal.
	_ = tree.Signal(sig)
	if sig == syscall.SIGTERM || sig == syscall.SIGHUP {
		_ = tree.Signal(syscall.SIGCONT) // a stopped command could not act on it
	}
}

func (r *relay) close() {
	r.witness.close()
	signals.DieOfNext(r.signals)
}

// A witness is an idle process that exits on any signal, or when we exit and so
// close its stdin. A nil witness reports no signal, so that at worst a signal
// arrives twice.
type witness struct {
	tree  *killtree.Tree
	stdin io.Closer
}

func startWitness() *witness {
	cmd := exec.Command("/bin/sh", "-c", "trap exit QUIT; read line", "atfrun-witness")
	cmd.Env = []string{}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil
	}
	tree, err := killtree.Start(cmd, killtree.Walk)
	if err != nil {
		return nil
	}
	return &witness{tree: tree, stdin: stdin}
}

func (w *witness) gotSignal() bool {
	if w == nil {
		return false
	}
	select {
	case <-w.tree.Done():
		return true
	case <-time.After(250 * time.Millisecond):
		return false
	}
}

func (w *witness) close() {
	if w != nil {
		_ = w.stdin.Close()
		_ = w.tree.Close()
	}
}
