package shapes

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	// loopPause is the time between the steps of a member that loops: storm, hop or wake.
	loopPause = 2 * time.Millisecond
	// stormChildren is how many short-lived children a storm has at once.
	stormChildren = 4
	// spawningThreads is how many threads share the children of one member.
	spawningThreads = 4
)

// A member is a whole Go process in a tree: the root, and any other that cannot be a
// bare fork.
type member struct {
	memberArgs
	tree     layout
	rootPipe *os.File
	conn     *memberConn // nil if there is no witness
	done     chan struct{}
	parent   int
	children []int // none is reaped, so each pid stays ours
}

// errCut means that the lifeline was cut before this member could connect to the witness.
var errCut = errors.New("the lifeline is cut")

// runMember runs a member from start to end.
func runMember(a memberArgs) error {
	shape, err := Find(a.Shape)
	if err != nil {
		return err
	}
	a.Size = shape.Fit(a.Size)
	m := &member{memberArgs: a, tree: shape.layout(a.Size), done: make(chan struct{}), parent: os.Getppid()}
	if err := m.setUp(); errors.Is(err, errCut) {
		return nil
	} else if err != nil {
		return err
	}
	if m.layer == rootLayer {
		return m.runRoot()
	}
	if !m.uncounted {
		m.rootPipe = os.NewFile(m.pipes.rootPipe, "root pipe")
	}
	if err := m.runDescendant(); err != nil {
		m.sendToRoot(msgFailed, errno(err))
		return err
	}
	return nil
}

func (m *member) ownLayer() layer { return m.tree[m.layer] }

// setUp sets the member's signal handling and connects it to the witness. It
// arranges for m.done to close when the lifeline is cut or the deadline passes.
func (m *member) setUp() (err error) {
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
	if m.ownLayer().traits&ignoresTerm != 0 {
		signal.Ignore(syscall.SIGTERM, os.Interrupt)
	}
	cut := make(chan struct{})
	if m.witness != "" {
		if m.conn, err = newMemberConn(m.memberArgs); err != nil {
			return err
		}
		go func() {
			m.conn.waitForCut()
			close(cut)
		}()
	}
	m.prepare()
	go func() {
		select {
		case <-cut:
		case <-time.After(time.Until(time.Unix(m.deadline, 0))):
		}
		close(m.done)
	}()
	return nil
}

// waitForEnd waits for m.done, and tells the witness that this member was still alive.
func (m *member) waitForEnd() error {
	<-m.done
	m.sendToWitness(msgAlive, os.Getpid())
	return nil
}

func (m *member) sendToRoot(k kind, value int) {
	if m.rootPipe != nil {
		send(m.rootPipe, k, value)
	}
}

func (m *member) sendToWitness(k kind, value int) {
	if m.conn != nil {
		send(m.conn.witnessPipe, k, value)
	}
}

// runDescendant runs any member but the root.
func (m *member) runDescendant() error {
	action := m.ownLayer().action
	terminated := make(chan os.Signal, 1)
	if action == respawn {
		signal.Notify(terminated, syscall.SIGTERM)
	}
	if !m.uncounted {
		if err := m.applyTraits(); err != nil {
			return err
		}
		if err := m.startAllChildren(); err != nil || action == exitEarly {
			return err
		}
		if action == deadLeader {
			m.outliveMainThread()
		}
		m.reportReady()
	}
	switch {
	case action == respawn:
		select {
		case <-terminated:
			return m.startSuccessor()
		case <-m.done:
		}
	case action == hop && m.pause():
		return m.startSuccessor()
	case action == storm && !m.uncounted:
		m.storm()
	case action == wake:
		for m.pause() {
			m.wakeNeighbours()
		}
	}
	return m.waitForEnd()
}

// outliveMainThread ends the calling thread, which is the main one, and continues
// the member on another. It does not return.
func (m *member) outliveMainThread() {
	go func() {
		for !mainThreadHasExited() && m.pause() {
			continue
		}
		m.reportReady()
		finish(m.waitForEnd())
	}()
	exitThread()
}

func (m *member) reportReady() {
	m.sendToRoot(msgReady, os.Getpid())
	m.rootPipe.Close()
	m.rootPipe = nil
}

// pause sleeps for loopPause, and reports whether the member should continue.
func (m *member) pause() bool {
	select {
	case <-m.done:
		return false
	case <-time.After(loopPause):
		return true
	}
}

// startSuccessor starts a replacement for this member, which then exits.
func (m *member) startSuccessor() error {
	if _, err := m.execute(m.position, true); err != nil {
		return m.waitForEnd()
	}
	return nil
}

func (m *member) storm() {
	var shortLived []*os.Process
	for m.pause() {
		if child, err := m.execute(m.position, true); err == nil {
			shortLived = append(shortLived, child)
		}
		if len(shortLived) > stormChildren {
			_ = shortLived[0].Kill() // it may be dead already
			_, _ = shortLived[0].Wait()
			shortLived = shortLived[1:]
		}
	}
}

func errno(err error) int {
	n, _ := errors.AsType[syscall.Errno](err)
	return int(n)
}
