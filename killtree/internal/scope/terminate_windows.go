package scope

import (
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

// askToEnd sends Ctrl-Break to the groups of the selected roots. Windows has no request to end
// that reaches a single process.
func (s *Scope) askToEnd(selection Selection, members []proclist.Process) {
	if len(members) == 0 {
		return
	}
	for _, r := range s.roots {
		if r.reaped || selection != WholeTree && selection != Selection(r.PID) {
			continue
		}
		if err := kernel.BreakGroup(r.ID); err != nil {
			s.warn(err.Error())
		}
	}
}
