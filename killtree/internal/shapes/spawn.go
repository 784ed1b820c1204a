package shapes

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
)

func (m *member) startFamily() error {
	if act := m.role().act; act != threads && act != deadLeader {
		return m.startChildren(0, 1)
	}
	for i := range spawningThreads {
		done := make(chan error)
		go func() {
			runtime.LockOSThread()
			done <- m.startChildren(i, spawningThreads)
			<-m.over // were this thread to end, another would inherit its children
		}()
		if err := <-done; err != nil {
			return err
		}
	}
	return nil
}

// startChildren starts every step-th child, beginning with the first-th.
func (m *member) startChildren(first, step int) error {
	for n := first; ; n += step {
		at, ok := m.tree.child(m.place, n)
		if !ok {
			return nil
		}
		if err := m.startChild(at); err != nil {
			return fmt.Errorf("starting a member: %w", err)
		}
	}
}

func (m *member) startChild(at place) error {
	if canFork && !m.Portable && !m.tree.needsRuntime(at.layer) {
		pid, err := m.fork(at)
		if err == nil && m.tree[at.layer].act != leave {
			m.children = append(m.children, pid)
		}
		return err
	}
	child, err := m.execute(at, false)
	if err != nil {
		return err
	}
	if m.tree[at.layer].act == leave {
		_, err = child.Wait() // only then are its children orphans
		return err
	}
	m.children = append(m.children, child.Pid)
	return nil
}

// needsRuntime reports whether a layer, or one below it, takes more than a bare
// fork can do.
func (t *layout) needsRuntime(from int) bool {
	for _, l := range t[from:] {
		if l.traits&(noEnviron|spawned|lowLimits) != 0 || l.act == threads || l.act == deadLeader {
			return true
		}
	}
	return false
}

// execute starts a member by running this program again.
func (m *member) execute(at place, late bool) (*os.Process, error) {
	o := m.orders
	o.place, o.late, o.ReadyFile = at, late, ""
	traits := m.tree[at.layer].traits
	cmd := &exec.Cmd{Stdout: os.Stdout, Stderr: os.Stderr}
	if traits&noEnviron != 0 {
		cmd.Env = []string{}
	}
	var arrivals, presence *os.File
	if !late {
		arrivals = m.arrivals
	}
	if m.tie != nil {
		presence = m.tie.presence
	}
	if traits&spawned != 0 {
		return posixSpawn(cmd, o, arrivals, presence)
	}
	var err error
	if o.pipes, err = bequeath(cmd, traits, arrivals, presence); err != nil {
		return nil, err
	}
	if cmd.Args, err = o.argv(); err != nil {
		return nil, err
	}
	cmd.Path = cmd.Args[0]
	return start(cmd)
}
