package shapes

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	// restlessPause is the time between the moves of a member that never rests.
	restlessPause = 2 * time.Millisecond
	// passing is how many short-lived children a storm has at once.
	passing = 4
	// spawningThreads is how many threads share the children of one member.
	spawningThreads = 4
)

// A member is a whole Go process in a tree: the root, and every other where
// bare forks will not do.
type member struct {
	orders
	tree     layout
	arrivals *os.File // to the root
	tie      *tie     // to the witness; nil if there is none
	over     chan struct{}
	parent   int
	children []int // none is reaped, so each pid stays ours
}

// errCut means that the witness let go before this member could take hold.
var errCut = errors.New("the lifeline is cut")

// live plays a member's part from start to end.
func live(o orders) error {
	shape, err := Find(o.Shape)
	if err != nil {
		return err
	}
	o.Size = shape.Fit(o.Size)
	m := &member{orders: o, tree: shape.layout(o.Size), over: make(chan struct{}), parent: os.Getppid()}
	if err := m.takeHold(); errors.Is(err, errCut) {
		return nil
	} else if err != nil {
		return err
	}
	if m.layer == rootLayer {
		return m.lead()
	}
	if !m.late {
		m.arrivals = os.NewFile(m.pipes.arrivals, "arrivals")
	}
	if err := m.follow(); err != nil {
		m.tell(failed, errno(err))
		return err
	}
	return nil
}

func (m *member) role() layer { return m.tree[m.layer] }

// takeHold arranges for m.over to close when the member's time is up.
func (m *member) takeHold() (err error) {
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
	if m.role().traits&deaf != 0 {
		signal.Ignore(syscall.SIGTERM, os.Interrupt)
	}
	cut := make(chan struct{})
	if m.witness != "" {
		if m.tie, err = newTie(m.orders); err != nil {
			return err
		}
		go func() {
			m.tie.waitForCut()
			close(cut)
		}()
	}
	m.prepare()
	go func() {
		select {
		case <-cut:
		case <-time.After(time.Until(time.Unix(m.deadline, 0))):
		}
		close(m.over)
	}()
	return nil
}

// rest waits for the end, and answers the roll call.
func (m *member) rest() error {
	<-m.over
	m.report(present, os.Getpid())
	return nil
}

// tell sends a message to the root.
func (m *member) tell(k kind, value int) {
	if m.arrivals != nil {
		send(m.arrivals, k, value)
	}
}

// report sends a message to the witness.
func (m *member) report(k kind, value int) {
	if m.tie != nil {
		send(m.tie.presence, k, value)
	}
}

// follow is the part of any other member.
func (m *member) follow() error {
	act := m.role().act
	terminated := make(chan os.Signal, 1)
	if act == respawn {
		signal.Notify(terminated, syscall.SIGTERM)
	}
	if !m.late {
		if err := m.adoptTraits(); err != nil {
			return err
		}
		if err := m.startFamily(); err != nil || act == leave {
			return err
		}
		if act == deadLeader {
			m.outliveMainThread()
		}
		m.arrive()
	}
	switch {
	case act == respawn:
		select {
		case <-terminated:
			return m.handOver()
		case <-m.over:
		}
	case act == hop && m.pause():
		return m.handOver()
	case act == storm && !m.late:
		m.storm()
	case act == wake:
		for m.pause() {
			m.wakeNeighbours()
		}
	}
	return m.rest()
}

// outliveMainThread ends the calling thread, which is the main one, and leaves
// the rest of the member's life to another. It does not return.
func (m *member) outliveMainThread() {
	go func() {
		for !mainThreadHasExited() && m.pause() {
			continue
		}
		m.arrive()
		finish(m.rest())
	}()
	exitThread()
}

func (m *member) arrive() {
	m.tell(arrived, os.Getpid())
	m.arrivals.Close()
	m.arrivals = nil
}

// pause waits a moment, and reports whether there is time left.
func (m *member) pause() bool {
	select {
	case <-m.over:
		return false
	case <-time.After(restlessPause):
		return true
	}
}

// handOver starts a successor, after which this member exits.
func (m *member) handOver() error {
	if _, err := m.execute(m.place, true); err != nil {
		return m.rest()
	}
	return nil
}

func (m *member) storm() {
	var brood []*os.Process
	for m.pause() {
		if child, err := m.execute(m.place, true); err == nil {
			brood = append(brood, child)
		}
		if len(brood) > passing {
			_ = brood[0].Kill() // it may have been killed for us
			_, _ = brood[0].Wait()
			brood = brood[1:]
		}
	}
}

func errno(err error) int {
	n, _ := errors.AsType[syscall.Errno](err)
	return int(n)
}
