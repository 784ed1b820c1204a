package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

// spareTasks is added to a limit on processes, because the kernel counts threads
// too. The cgroup so stops a fork bomb, and the exact limit is left to whoever counts.
const spareTasks = 1024

// ownersLeaf is where the owner and its supervisors move to, since a cgroup that
// holds processes cannot give controllers to those below it.
const ownersLeaf = "killtree.owner"

// SetLimits has the kernel hold the cgroup to the limits. The owner is the process
// whose descendants, with itself, may be moved to make that possible.
func (c *Cgroup) SetLimits(limits kernel.Limits, owner int) error {
	if err := enableControllers(filepath.Dir(c.path), owner); err != nil {
		return err
	}
	memory, swap, tasks := "max", "max", "max"
	if limits.Memory > 0 {
		memory, swap = strconv.FormatUint(limits.Memory, 10), "0"
	}
	if c.maxTasks = 0; limits.Processes > 0 {
		c.maxTasks = min(limits.Processes, 1<<21) + spareTasks
		tasks = strconv.Itoa(c.maxTasks)
	}
	_ = writeTo(c.path, "memory.swap.max", swap) // a kernel without swap has no such file
	return errors.Join(writeTo(c.path, "memory.max", memory), writeTo(c.path, "pids.max", tasks))
}

// TakeAccount says whether the cgroup has run into its limits since the last call.
func (c *Cgroup) TakeAccount() kernel.Account {
	memory, tasks := c.count("memory.events.local", "oom"), c.count("pids.events", "max")
	account := kernel.Account{OutOfMemory: memory > c.memoryEvents, OutOfProcesses: c.maxTasks > 0 && tasks > c.taskEvents}
	// Before Linux 6.11 a fork that an outer cgroup's limit refused is counted too.
	if peak := c.count("pids.peak", ""); peak > 0 && peak < c.maxTasks {
		account.OutOfProcesses = false
	}
	c.memoryEvents, c.taskEvents = memory, tasks
	return account
}

// count returns the number after key in one of the cgroup's files, or its first if key is "".
func (c *Cgroup) count(file, key string) int {
	words := append([]string{""}, wordsOf(c.path, file)...)
	if at := slices.Index(words, key); at >= 0 && at+1 < len(words) {
		n, _ := strconv.Atoi(words[at+1])
		return n
	}
	return 0
}

// enableControllers gives the cgroups below dir the memory and pids controllers.
func enableControllers(dir string, owner int) error {
	hasBoth := func(file string) bool {
		controllers := wordsOf(dir, file)
		return slices.Contains(controllers, "memory") && slices.Contains(controllers, "pids")
	}
	if hasBoth("cgroup.subtree_control") {
		return nil
	}
	if !hasBoth("cgroup.controllers") || !isTemporary(dir) {
		return fmt.Errorf("%s does not pass on the memory and pids controllers", dir)
	}
	var err error
	// A process that is forked during one round is moved in the next.
	for range 10 {
		pids := wordsOf(dir, "cgroup.procs")
		if slices.ContainsFunc(pids, func(pid string) bool { return !descendsFrom(pid, owner) }) {
			return fmt.Errorf("%s is shared with other processes", dir)
		}
		leaf := filepath.Join(dir, ownersLeaf)
		if err := os.Mkdir(leaf, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		for _, pid := range pids {
			_ = writeTo(leaf, "cgroup.procs", pid) // if it is still there, the next write fails
		}
		if err = writeTo(dir, "cgroup.subtree_control", "+memory +pids"); err == nil {
			break
		}
	}
	return err
}

// isTemporary reports whether whoever made the cgroup will remove it with all below
// it, so that nothing need be undone there.
func isTemporary(dir string) bool {
	_, err := os.Stat("/run/systemd/system")
	return strings.HasPrefix(filepath.Base(dir), prefix) || err == nil && CheckDelegated() == nil
}

// descendsFrom is also true of the ancestor itself, and of a process that is gone.
func descendsFrom(pidText string, ancestor int) bool {
	pid, _ := strconv.Atoi(pidText)
	for first := true; pid != ancestor; first = false {
		p, err := proclist.Find(pid)
		if err != nil {
			return first && pid > 0 && errors.Is(err, proclist.ErrGone)
		}
		pid = p.Parent
	}
	return true
}

func wordsOf(dir, file string) []string {
	data, _ := os.ReadFile(filepath.Join(dir, file)) // a missing file has no words
	return strings.Fields(string(data))
}

func writeTo(dir, file, text string) error {
	return os.WriteFile(filepath.Join(dir, file), []byte(text), 0)
}
