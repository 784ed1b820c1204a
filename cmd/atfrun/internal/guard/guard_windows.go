package guard

import (
	"os"
	"os/signal"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/signals"
	"github.com/atfrun/atfrun/killtree"
)

// A relay has nothing to pass on: Ctrl-C reaches every process of a console. It
// keeps us alive until the command has dealt with it.
type relay struct{ signals chan os.Signal }

func newRelay() *relay {
	r := &relay{signals: make(chan os.Signal, 8)}
	signals.Catch(r.signals, signals.Interrupts()...)
	return r
}

func (*relay) forward(*killtree.Tree, os.Signal) {}

func (r *relay) close() { signal.Stop(r.signals) }

// Handles have no agreed numbers beyond the three standard ones.
func inheritedFiles() []*os.File { return nil }
