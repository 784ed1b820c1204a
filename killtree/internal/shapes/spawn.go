package shapes

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
)

func (m *member) startAllChildren() error {
	if action := m.ownLayer().action; action != threads && action != deadLeader {
		return m.startChildren(0, 1)
	}
	for i := range spawningThreads {
		done := make(chan error)
		go func() {
			runtime.LockOSThread()
			done <- m.startChildren(i, spawningThreads)
			<-m.done // were this thread to end, another would inherit its children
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
		at, ok := m.tree.child(m.position, n)
		if !ok {
			return nil
		}
		if err := m.startChild(at); err != nil {
			return fmt.Errorf("starting a member: %w", err)
		}
	}
}

func (m *member) startChild(at position) error {
	if canFork && !m.Portable && !m.tree.needsRuntime(at.layer) {
		pid, err := m.fork(at)
		if err == nil && m.tree[at.layer].action != exitEarly {
			m.children = append(m.children, pid)
		}
		return err
	}
	child, err := m.execute(at, false)
	if err != nil {
		return err
	}
	if m.tree[at.layer].action == exitEarly {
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
		if l.traits&(noEnviron|spawned|lowLimits) != 0 || l.action == threads || l.action == deadLeader {
			return true
		}
	}
	return false
}

// execute starts a member by running this program again.
func (m *member) execute(at position, uncounted bool) (*os.Process, error) {
	a := m.memberArgs
	a.position, a.uncounted, a.ReadyFile = at, uncounted, ""
	traits := m.tree[at.layer].traits
	cmd := &exec.Cmd{Stdout: os.Stdout, Stderr: os.Stderr}
	if traits&noEnviron != 0 {
		cmd.Env = []string{}
	}
	var rootPipe, witnessPipe *os.File
	if !uncounted {
		rootPipe = m.rootPipe
	}
	if m.conn != nil {
		witnessPipe = m.conn.witnessPipe
	}
	if traits&spawned != 0 {
		return posixSpawn(cmd, a, rootPipe, witnessPipe)
	}
	var err error
	if a.pipes, err = configureChild(cmd, traits, rootPipe, witnessPipe); err != nil {
		return nil, err
	}
	if cmd.Args, err = a.argv(); err != nil {
		return nil, err
	}
	cmd.Path = cmd.Args[0]
	return start(cmd)
}
