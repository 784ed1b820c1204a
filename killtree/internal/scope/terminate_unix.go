//go:build unix

package scope

import (
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

// askToEnd signals parents first, so that a parent that restarts its children is signalled
// before they die.
func (*Scope) askToEnd(_ Selection, members []proclist.Process) {
	for _, p := range members {
		_ = kernel.Terminate(p) // whatever stays is for Kill to end or to name
	}
}
