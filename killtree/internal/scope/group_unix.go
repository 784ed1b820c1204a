//go:build unix

package scope

import (
	"errors"
	"os/exec"
	"slices"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

func init() {
	registerStrategy(Group, implementation{open: func(*Scope) (mechanism, error) { return processGroups{}, nil }})
}

// processGroups is the group strategy: each root founds a process group.
type processGroups struct{ noopMechanism }

func (processGroups) beforeStart(cmd *exec.Cmd) error {
	attr := cmd.SysProcAttr
	if attr.Pgid != 0 {
		return errors.New("strategy group: the command is to join another process group (choose walk, or leave Pgid unset)")
	}
	attr.Setpgid = !attr.Setsid // a new session is a new group as well
	return nil
}

func (processGroups) seeds(v systemView) ([]proclist.Process, error) {
	if len(v.roots) == 0 {
		return nil, nil
	}
	table, err := v.table()
	if err != nil {
		return v.roots, err
	}
	var members []proclist.Process
	for _, p := range table.All() {
		if isInGroups(p, v.roots) {
			members = append(members, p)
		}
	}
	return members, nil
}

// isInGroups counts a root even if it has moved to another group.
func isInGroups(p proclist.Process, roots []proclist.Process) bool {
	return slices.ContainsFunc(roots, func(root proclist.Process) bool { return p.Group == root.PID || p.PID == root.PID })
}

func (g processGroups) bulkKill(v systemView, deadline time.Time) []proclist.Process {
	members, _ := g.seeds(v) // the walk that follows meets the same error
	members = slices.DeleteFunc(slices.Clone(members), isZombie)
	for _, root := range v.roots {
		_ = kernel.KillGroup(root.PID) // neither success nor failure proves anything
	}
	return slices.DeleteFunc(members, func(p proclist.Process) bool {
		return dodgedKill(p.ID, deadline, func(now proclist.Process) bool { return isInGroups(now, v.roots) })
	})
}
