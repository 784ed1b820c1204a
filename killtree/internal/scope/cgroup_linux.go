package scope

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/cgroup"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

func init() {
	registerStrategy(Cgroup, implementation{
		open:  func(s *Scope) (mechanism, error) { return &controlGroup{scope: s}, nil },
		check: checkCgroups, checkAuto: cgroup.CheckDelegated, removeStale: cgroup.RemoveStale, unfreeze: unfreezeCgroups,
	})
}

func checkCgroups() error {
	if err := cgroup.Check(); err != nil {
		return fmt.Errorf("%w (delegate a cgroup to this user, or choose reaper)", err)
	}
	return nil
}

func unfreezeCgroups(supervisor int, tag string) (warnings []string, err error) {
	for _, dir := range cgroup.Thaw(tag) {
		warnings = append(warnings, thawedWarning(dir, whileInUse))
	}
	if dir, err := cgroup.TakeBack(supervisor); err != nil {
		return warnings, fmt.Errorf("was frozen in %s, and could not be moved out: %w", dir, err)
	} else if dir != "" {
		warnings = append(warnings, "its supervisor was frozen in the cgroup "+dir+", and has been moved out")
	}
	return warnings, nil
}

func thawedWarning(dir, when string) string {
	return "its cgroup " + dir + " was frozen " + when + ", and has been thawed"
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
	// isNew says that the cgroup was made for the latest command.
	isNew bool
}

func (c *controlGroup) beforeStart(cmd *exec.Cmd) (err error) {
	if cmd.SysProcAttr.UseCgroupFD {
		return errors.New("strategy cgroup: the command is to start in another cgroup (choose walk, or leave UseCgroupFD unset)")
	}
	if len(c.scope.roots) == 0 {
		c.repair("while it was idle, before this command")
	} else {
		c.repair(whileInUse)
	}
	if c.isNew = c.group == nil; c.isNew {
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

const whileInUse = "while the command ran"

// repair thaws a cgroup that was frozen, and forgets one that was removed.
func (c *controlGroup) repair(when string) {
	if c.group == nil {
		return
	}
	switch c.group.Condition() {
	case cgroup.Frozen:
		c.scope.warn(thawedWarning(c.group.Path(), when))
		if c.group.Thaw() != nil && c.group.Empty() {
			_ = c.close() // if it stays, the next one gets another name
		}
	case cgroup.Removed:
		c.scope.warn("its cgroup " + c.group.Path() + " was removed " + when + ", and has been replaced")
		_ = c.close()
	}
}

// mayRetry gives up a cgroup that the kernel would start nothing in: one that was
// removed a moment ago, or that an earlier tree made threaded, gave controllers for
// cgroups below it, or closed to its owner.
func (c *controlGroup) mayRetry(startErr error) bool {
	if c.group == nil {
		return false
	}
	errno, _ := errors.AsType[syscall.Errno](startErr)
	refused := errno == syscall.EBUSY || errno == syscall.EOPNOTSUPP || errno == syscall.EACCES
	if c.group.Condition() != cgroup.Removed && (c.isNew || !refused || !c.group.Empty()) {
		return false
	}
	_ = c.close() // if it stays, the next one gets another name
	return true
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
	if !c.scope.strategy.hasTrait(adoptsOrphans) && kernel.HidesProcesses() {
		members = append(members, c.hiddenMembers(members)...)
	}
	if c.group.Kill() != nil {
		return nil
	}
	if c.scope.strategy.hasTrait(adoptsOrphans) {
		return members // the reaper waits for them more cheaply, and reports any that stay
	}
	kernel.Poll(deadline, c.group.Empty)
	remaining := sync.OnceValue(func() []int { return slices.Sorted(slices.Values(c.memberPIDs())) })
	isMember := func(p proclist.Process) bool {
		_, found := slices.BinarySearch(remaining(), p.PID)
		return found
	}
	// A process leaves its cgroup a moment before it has exited.
	return slices.DeleteFunc(members, func(p proclist.Process) bool {
		return p.Hidden && c.mayHaveMembers() || dodgedKill(p.ID, deadline, isMember)
	})
}

// hiddenMembers returns the members that are not among found, since /proc hides them.
func (c *controlGroup) hiddenMembers(found []proclist.Process) (hidden []proclist.Process) {
	for _, pid := range c.memberPIDs() {
		if p, ok := kernel.FindHidden(pid); ok && !slices.ContainsFunc(found, func(p proclist.Process) bool { return p.PID == pid }) {
			hidden = append(hidden, p)
		}
	}
	return hidden
}

func (c *controlGroup) memberPIDs() (pids []int) {
	if c.group != nil {
		pids, _ = c.group.PIDs() // seeds reports the same failure
	}
	return pids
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
	c.repair(whileInUse)
	for _, root := range c.scope.roots {
		// The tree may have written to its own cgroup.kill.
		if status, _ := root.Status(); status.Signal() == syscall.SIGKILL {
			c.mustReplace = true
		}
	}
	// Files that a tree has left in memory would count against the next one's limit.
	if c.mustReplace || c.limited || c.group != nil && c.group.HasNested() {
		_ = c.close() // if it stays, the next one gets another name
	}
}

func (c *controlGroup) close() error {
	group := c.group
	if c.group, c.mustReplace = nil, false; group == nil {
		return nil
	}
	return group.Remove()
}
