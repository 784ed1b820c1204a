package scope

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/cgroup"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

func init() {
	registerStrategy(Cgroup, implementation{
		open:  func(s *Scope) (mechanism, error) { return &controlGroup{scope: s}, nil },
		check: checkCgroups, checkAuto: cgroup.CheckDelegated, removeStale: cgroup.RemoveStale,
	})
}

func checkCgroups() error {
	if err := cgroup.Check(); err != nil {
		return fmt.Errorf("%w (delegate a cgroup to this user, or choose reaper)", err)
	}
	return nil
}

// controlGroup is the cgroup strategy. One cgroup serves tree after tree, since
// making and removing one costs as much as a short command.
type controlGroup struct {
	noopMechanism
	scope *Scope
	// group is nil until a command needs it.
	group *cgroup.Cgroup
	// mustReplace says that the cgroup's tree had to be killed, so the cgroup is not
	// used again. The tree may have frozen it, and after a write to cgroup.kill some
	// kernels go on to kill every process that starts in it.
	mustReplace bool
	// limited says that the kernel has taken the scope's limits.
	limited bool
}

func (c *controlGroup) beforeStart(cmd *exec.Cmd) (err error) {
	if cmd.SysProcAttr.UseCgroupFD {
		return errors.New("strategy cgroup: the command is to start in another cgroup (choose walk, or leave UseCgroupFD unset)")
	}
	if c.group == nil {
		if c.group, err = cgroup.Create(c.scope.tag); err != nil {
			return fmt.Errorf("strategy cgroup: %v", err) //nolint:errorlint // its errno must not pass for the command's
		}
		if c.limited {
			c.applyLimits()
		}
	}
	cmd.SysProcAttr.UseCgroupFD, cmd.SysProcAttr.CgroupFD = true, c.group.FD()
	return nil
}

func (c *controlGroup) seeds(v systemView) ([]proclist.Process, error) {
	if c.group == nil {
		return nil, nil
	}
	members, err := findListed(c.group.PIDs)
	return append(members, v.roots...), err
}

func (c *controlGroup) bulkKill(_ systemView, deadline time.Time) []proclist.Process {
	if c.mustReplace = c.group != nil; !c.mayHaveMembers() {
		return nil
	}
	members, _ := c.seeds(systemView{}) // the walk that follows meets the same errors
	if c.group.Kill() != nil {
		return nil
	}
	if c.scope.strategy.hasTrait(adoptsOrphans) {
		return members // the reaper waits for them more cheaply, and reports any that stay
	}
	kernel.Poll(deadline, c.group.Empty)
	// A process leaves its cgroup a moment before it has exited.
	return slices.DeleteFunc(members, func(p proclist.Process) bool {
		return !kernel.Poll(deadline, func() bool { return kernel.Exited(p.ID) })
	})
}

func (c *controlGroup) mayHaveMembers() bool { return c.group != nil && !c.group.Empty() }

func (c *controlGroup) applyLimits() bool {
	if c.group == nil {
		c.group, _ = cgroup.Create(c.scope.tag) // if that fails, the next start says why
	}
	owner := os.Getpid()
	if c.scope.host == InSupervisor {
		owner = os.Getppid()
	}
	c.limited = c.group != nil && c.group.SetLimits(c.scope.limits, owner) == nil
	return c.limited
}

func (c *controlGroup) takeAccount() kernel.Account {
	if !c.limited || c.group == nil {
		return kernel.Account{}
	}
	return c.group.TakeAccount()
}

func (c *controlGroup) reset() {
	for _, root := range c.scope.roots {
		// The tree may have written to its own cgroup.kill.
		if status, _ := root.Status(); status.Signal() == syscall.SIGKILL {
			c.mustReplace = true
		}
	}
	// Files that a tree has left in memory would count against the next one's limit.
	if c.mustReplace || c.limited || c.group != nil && c.group.HasNested() {
		_ = c.close() // if it stays, the next start says why
	}
}

func (c *controlGroup) close() error {
	group := c.group
	if c.group, c.mustReplace = nil, false; group == nil {
		return nil
	}
	return group.Remove()
}
