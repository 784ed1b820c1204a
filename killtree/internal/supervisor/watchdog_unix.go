//go:build unix

package supervisor

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/proclist"
)

// starvedBelow is the processor time between two looks that counts as next to none.
const starvedBelow = 100 * time.Millisecond

// watch looks at the supervisor once a second, until it is gone. A command can
// stop, trace or freeze its supervisor, which would then neither reply nor report
// an exit. watch frees it, and kills one that cannot be freed. That bounds every
// wait of the client's, so none has a timer of its own.
func (c *Client) watch() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	var (
		waited    patience
		lastCalls uint64
		lastCPU   time.Duration
	)
	for {
		select {
		case <-c.gone:
			return
		case <-ticker.C:
		}
		calls := c.calls.Load()
		calling := calls%2 == 1
		c.mu.Lock()
		closing, running := c.closing, slices.Collect(maps.Keys(c.running))
		c.mu.Unlock()

		activity, err := c.id.Activity() // one that cannot be read counts as working
		if err != nil {
			_ = c.process.Process.Signal(syscall.SIGCONT) // in case it is stopped
		}
		hold := c.free(activity)
		exited := kernel.Exited(c.id) // and yet its socket is open, since another process has it
		awaited := calling || closing || exited || hold != "" && slices.ContainsFunc(running, kernel.Exited)
		if !awaited || calls != lastCalls {
			waited, lastCalls = patience{}, calls
		}
		if !awaited {
			continue
		}
		seen := working
		usage, _ := c.id.Usage()
		switch {
		case exited || hold != "" && !isRunnable(activity.Tracer):
			seen = held
		case usage.CPU-lastCPU < starvedBelow && c.wantsProcessor(activity):
			seen = starved
		}
		lastCPU = usage.CPU
		if reason := waited.note(seen, hold); exited && waited.heldInARow >= heldLimit {
			c.socket.Close()
		} else if reason != "" {
			c.giveUp(reason)
		}
	}
}

// free undoes whatever holds the supervisor up, as far as it may, and says what
// that was.
func (c *Client) free(activity proclist.Activity) (hold string) {
	if activity.Stopped && activity.Tracer != 0 {
		hold = "was held by its tracer, " + c.endTracer(activity.Tracer)
	}
	// Once it is free the tree may end at once, and its report must wait for the warnings.
	c.mu.Lock()
	defer c.mu.Unlock()
	warnings, err := scope.Unfreeze(c.id.PID, c.Tag)
	if err != nil {
		hold = err.Error()
	} else if activity.Stopped && hold == "" {
		hold = "stayed stopped, by signals or by a debugger"
		warnings = append(warnings, "its supervisor was stopped, and has been continued")
	}
	if activity.Stopped {
		_ = c.process.Process.Signal(syscall.SIGCONT) // it may have just exited
	}
	if !c.idle { // else it is not the doing of the command that would be told
		c.noteWarnings(warnings)
	}
	return hold
}

// wantsProcessor reports whether the supervisor waits for a processor, or for
// another process that does: its tracer, or a child that has yet to reach its exec.
func (c *Client) wantsProcessor(activity proclist.Activity) bool {
	if activity.Runnable || isRunnable(activity.Tracer) {
		return true
	}
	p, _ := kernel.Lookup(c.id)
	// There the locks that a fork takes are held by whoever forks without pause.
	if runtime.GOOS == "freebsd" && p.State == proclist.Blocked {
		return true
	}
	return c.starting.Load() && slices.ContainsFunc(c.children(), func(child proclist.Process) bool {
		return child.State == proclist.Running
	})
}

// children returns the supervisor's, as far as they can be listed.
func (c *Client) children() (children []proclist.Process) {
	pids, _ := kernel.New().Children([]proclist.Process{{ID: c.id}})
	for _, pid := range pids {
		if p, err := proclist.Find(pid); err == nil && p.Parent == c.id.PID {
			children = append(children, p)
		}
	}
	return children
}

func isRunnable(pid int) bool {
	if pid == 0 {
		return false
	}
	activity, _ := proclist.ID{PID: pid}.Activity()
	return activity.Runnable
}

// giveUp kills the supervisor. Even then a tracer can keep it from closing its
// socket, so our end is closed, which ends any read or write.
func (c *Client) giveUp(reason string) {
	c.mu.Lock()
	if c.killedFor == "" {
		c.killedFor = reason
	}
	c.mu.Unlock()
	_ = c.process.Process.Kill() // it may have just exited
	c.socket.Close()
}

// awaitExit waits for a supervisor whose socket has closed. It reports false if the
// supervisor still cannot be reaped after some seconds, as when a stranger traces it.
func (c *Client) awaitExit() (status syscall.WaitStatus, exited bool) {
	statuses := make(chan syscall.WaitStatus, 1)
	go func() {
		for {
			// On NetBSD and macOS, a process is its tracer's child for as long as it has one.
			status, err := kernel.AwaitExit(c.id.PID)
			if _, lookupErr := kernel.Lookup(c.id); !errors.Is(err, syscall.ECHILD) || lookupErr != nil {
				statuses <- status
				return
			}
			time.Sleep(100 * time.Millisecond)
		}
	}()
	for waited := (patience{}); ; {
		select {
		case status := <-statuses:
			return status, true
		case <-time.After(time.Second):
		}
		activity, _ := c.id.Activity()
		if activity.Tracer != 0 {
			c.endTracer(activity.Tracer)
		}
		seen := held
		if activity.Runnable {
			seen = starved
		}
		if waited.note(seen, "is held") != "" && len(statuses) == 0 {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.noteWarnings([]string{fmt.Sprintf("its supervisor, pid %d, was killed and cannot be reaped yet", c.id.PID)})
			return syscall.WaitStatus(syscall.SIGKILL), false
		}
	}
}
