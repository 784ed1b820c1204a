package scope

import (
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

// askToEnd sends Ctrl-Break to the groups of the selected roots. Windows has no request to end
// that reaches a single process.
func (s *Scope) askToEnd(selection Selection, _ []proclist.Process) {
	for _, r := range s.roots {
		if !r.reaped && (selection == WholeTree || selection == Selection(r.PID)) {
			_ = kernel.BreakGroup(r.ID) // whatever stays is for Kill to end or to name
		}
	}
}
