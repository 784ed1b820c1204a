// Package scope applies kill strategies to commands that this process starts.
//
// A root is a command that was started in a scope, and a member is any process of
// its tree. Each strategy has an entry in strategyTable, and a file with a
// mechanism that can find members and perhaps kill them all at once (a bulk kill).
// A [Scope] combines mechanisms, and ends every kill with a walk over whatever
// they can still see.
package scope

import (
	"os"
	"syscall"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// A Selection picks the processes that an operation applies to: [WholeTree], or
// those attached to the root with this pid. Attached to a root are its process
// group and, while it lives, its descendants, as far as the strategy can see them.
type Selection int

// WholeTree is every process of the scope.
const WholeTree Selection = 0

// A Controller lists, signals and kills the processes of a tree. It is a [Scope]
// in this process, or the client of a supervisor that has one. Its methods are
// safe for concurrent use.
type Controller interface {
	// Members returns the live processes, parents first.
	Members(Selection) ([]proclist.Process, error)
	// Signal signals a root alone.
	Signal(root int, signal os.Signal) error
	// Terminate asks the processes to end, and does not wait.
	Terminate(Selection) error
	// Freeze stops every process and returns them. Any later call but Members
	// and Signal ends the freeze.
	Freeze() ([]proclist.Process, error)
	Thaw() error
	// Kill returns once the processes are seen to be gone, or after a timeout.
	Kill(Selection) (walk.Outcome, error)
	// SetLimits applies to this tree and later ones. It reports whether the kernel
	// enforces them.
	SetLimits(kernel.Limits) (enforced bool)
	// TakeAccount returns what the kernel has told of the tree since the last call. It
	// is as recent as the last call of Members or Kill, at least.
	TakeAccount() kernel.Account
	// Close releases the roots without killing them. Nothing is signalled after it.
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
