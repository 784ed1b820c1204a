// Package scope applies kill strategies to commands that this process starts.
//
// Each strategy is a row of the table in strategies.go, and a file with a
// mechanism that can say which processes belong to a tree and perhaps strike
// them all at once. A [Scope] combines mechanisms, and gives the last word to a
// walk over whatever they can still see.
package scope

import (
	"os"
	"syscall"

	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// An Extent picks the processes that an operation is for: [Whole], or those
// attached to the root with this pid. Attached are its process group and, while
// it lives, its descendants, as far as the strategy can see them.
type Extent int

// Whole is every process of the scope.
const Whole Extent = 0

// A Keeper holds process trees: a [Scope] in this process, or the client of a
// supervisor that has one. Its methods are safe for concurrent use.
type Keeper interface {
	// Members returns the live processes, parents first.
	Members(Extent) ([]proclist.Process, error)
	// Signal signals a root alone.
	Signal(root int, signal os.Signal) error
	// Terminate asks the processes to end, and does not wait.
	Terminate(Extent) error
	// Freeze stops every process and returns them. Any later call but Members
	// and Signal ends the freeze.
	Freeze() ([]proclist.Process, error)
	Thaw() error
	// Kill returns once the processes are seen gone, or at a bound.
	Kill(Extent) (walk.Outcome, error)
	// Close lets go of the roots, without killing. Nothing is signalled after it.
	Close() error
}

// A Root is a command that was started in a scope.
type Root struct {
	proclist.ID
	done   chan struct{}
	status syscall.WaitStatus
	err    error
}

// NewRoot returns a root that has not exited yet.
func NewRoot(id proclist.ID) *Root { return &Root{ID: id, done: make(chan struct{})} }

// Finish records how the root ended, or why that is unknown. Call it once.
func (r *Root) Finish(status syscall.WaitStatus, err error) {
	r.status, r.err = status, err
	close(r.done)
}

// Done is closed when the root has exited.
func (r *Root) Done() <-chan struct{} { return r.done }

// Status waits for the root to exit and returns how it did.
func (r *Root) Status() (syscall.WaitStatus, error) {
	<-r.done
	return r.status, r.err
}

// Exited reports whether Done is closed.
func (r *Root) Exited() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}
