//go:build unix

package guard

import (
	"os"
	"syscall"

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
	// sentToGroup has the signals that a witness got, until our own copy is dealt with.
	sentToGroup map[os.Signal]bool
}

func passedOn() []os.Signal {
	return []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2}
}

func startsGrace(sig os.Signal) bool { return sig == syscall.SIGTERM || sig == syscall.SIGHUP }

func newRelay() *relay {
	r := &relay{signals: make(chan os.Signal, 8), sentToGroup: map[os.Signal]bool{}}
	signals.CatchFatal(r.signals)
	signals.Catch(r.signals, passedOn()...)
	return r
}

// watchGroup must follow the command's start, or the witness could get a signal that
// the command did not. A job in the background needs one too, since fg may follow.
func (r *relay) watchGroup() {
	if signals.HasTerminal() {
		r.witness = startWitness()
	}
}

// wasSentToGroup says no in doubt: a signal had better arrive twice than not at all.
func (r *relay) wasSentToGroup(sig os.Signal) bool {
	if r.witness == nil {
		return false
	}
	witnessed, err := r.witness.ask()
	if err != nil {
		r.witness.close()
		r.witness = startWitness()
	}
	for _, got := range witnessed {
		r.sentToGroup[got] = true
	}
	defer delete(r.sentToGroup, sig)
	return r.sentToGroup[sig]
}

func (r *relay) forward(tree *killtree.Tree, sig os.Signal) {
	if r.wasSentToGroup(sig) {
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
	if r.witness != nil {
		r.witness.close()
	}
	signals.DieOfNext(r.signals)
}
