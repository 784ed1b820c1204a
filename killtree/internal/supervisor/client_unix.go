//go:build unix

package supervisor

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// answerSeconds is how long a supervisor may take over a request before it is
// given up for dead. The slowest kill takes about half of that.
const answerSeconds = 40

// A Client is the owner's end of a supervisor. It is a [scope.Keeper].
type Client struct {
	charter
	process *exec.Cmd
	socket  *os.File
	// lastWords waits for a job slot's supervisor to exit, and returns the first
	// line of its stderr. A stand-in has none.
	lastWords func() string

	// calling is held from a request to its answer.
	calling sync.Mutex
	answers chan answer
	// seconds ticks for a call that is waiting, which so needs no timer of its own.
	seconds chan struct{}
	// gone is closed once the supervisor has exited and any rescue is over.
	gone chan struct{}

	mu sync.Mutex
	// running has the roots that have not exited; roots, all since it was idle.
	running map[proclist.ID]*scope.Root
	roots   []proclist.ID
	idle    bool
	closing bool
	// ready says that the supervisor got as far as serving.
	ready bool
	// death says how it ended, if that was not meant to be.
	death error
	// rescued is what became of a dead supervisor's tree, until Kill tells of it.
	rescued *rescue
	// warnings come with any message, and are kept for Kill too.
	warnings []string
}

type answer struct {
	message
	root *scope.Root
}

func newClient(process *exec.Cmd, socket *os.File, terms charter, lastWords func() string) *Client {
	c := &Client{
		charter: terms, process: process, socket: socket, lastWords: lastWords, idle: true,
		answers: make(chan answer, 1), seconds: make(chan struct{}), gone: make(chan struct{}),
		running: map[proclist.ID]*scope.Root{},
	}
	_ = sendWithFiles(socket, encode(&terms), nil) // the first request meets the same trouble
	go c.listen()
	go c.keepAwake()
	return c
}

// keepAwake continues a supervisor that a command has stopped. Otherwise it would
// neither answer nor tell of that command's exit, which would look like a hang.
func (c *Client) keepAwake() {
	seconds := time.NewTicker(time.Second)
	defer seconds.Stop()
	for {
		select {
		case <-c.gone:
			return
		case <-seconds.C:
			_ = c.process.Process.Signal(syscall.SIGCONT) // it may have just exited
			select {
			case c.seconds <- struct{}{}:
			default:
			}
		}
	}
}

// Alive reports whether the supervisor can take another command.
func (c *Client) Alive() bool {
	c.mu.Lock() // whoever has been told that a root is lost must not be told yes
	defer c.mu.Unlock()
	select {
	case <-c.gone:
		return false
	default:
		return true
	}
}

func (c *Client) listen() {
	messages := bufio.NewReader(c.socket)
	for {
		var m message
		if decode(messages, &m) != nil {
			c.bury()
			return
		}
		if root := c.apply(m); !m.Notice {
			c.answers <- answer{m, root}
		}
	}
}

// apply records what a message says of the roots, and returns one that is new.
func (c *Client) apply(m message) (started *scope.Root) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ready = true
	if !m.Notice && m.Root.PID != 0 {
		started = scope.NewRoot(m.Root)
		c.running[m.Root], c.roots, c.idle = started, append(c.roots, m.Root), false
	}
	if root := c.running[m.Root]; m.Exited && root != nil {
		delete(c.running, m.Root)
		root.Finish(m.Status, failure{Text: m.Lost}.err())
	}
	if m.Idle {
		c.idle, c.roots = true, nil
	}
	c.noteWarnings(m.Outcome.Warnings)
	return started
}

// noteWarnings drops repeats: each search meets the same unreadable process.
func (c *Client) noteWarnings(warnings []string) {
	for _, warning := range warnings {
		if !slices.Contains(c.warnings, warning) {
			c.warnings = append(c.warnings, warning)
		}
	}
}

// call returns ErrDied if the supervisor is gone, whether it was meant to be or not.
func (c *Client) call(r request, fds []int) (answer, error) {
	c.calling.Lock()
	defer c.calling.Unlock()
	if sendWithFiles(c.socket, encode(&r), fds) != nil && r.Op == opStart {
		_ = c.process.Process.Kill() // half a request has put the two out of step
	}
	// Seconds are counted, not measured, since this process may itself be paused.
	for waited := 0; ; waited++ {
		select {
		case a := <-c.answers:
			return a, a.Failure.err()
		case <-c.gone:
			if len(c.answers) == 0 {
				return answer{}, ErrDied
			}
		case <-c.seconds:
			if waited >= answerSeconds {
				_ = c.process.Process.Kill()
			}
		}
	}
}

// ask is call for a request that has nothing to do when nothing is left. That
// spares most commands a round trip, and is also true of a dead supervisor.
func (c *Client) ask(r request) (answer, error) {
	c.mu.Lock()
	idle := c.idle
	c.mu.Unlock()
	if idle {
		return answer{}, nil
	}
	a, err := c.call(r, nil)
	if errors.Is(err, ErrDied) {
		return a, nil
	}
	return a, err
}

func (c *Client) start(description command, fds []int) (*scope.Root, error) {
	description.Env = scope.WithTag(description.Env, c.Tag) // for a rescue
	c.mu.Lock()
	c.idle = false
	c.mu.Unlock()
	a, err := c.call(request{Op: opStart, Command: description}, fds)
	if errors.Is(err, ErrDied) && c.death != nil {
		err = c.death
	}
	return a.root, err
}

// Members implements [scope.Keeper].
func (c *Client) Members(extent scope.Extent) ([]proclist.Process, error) {
	a, err := c.ask(request{Op: opMembers, Extent: extent})
	return a.Processes, err
}

// Signal implements [scope.Keeper].
func (c *Client) Signal(root int, signal os.Signal) error {
	number, ok := signal.(syscall.Signal)
	if !ok {
		return fmt.Errorf("cannot send %v: it is not a system signal", signal)
	}
	_, err := c.call(request{Op: opSignal, Extent: scope.Extent(root), Signal: number}, nil)
	if errors.Is(err, ErrDied) {
		return os.ErrProcessDone
	}
	return err
}

// Terminate implements [scope.Keeper].
func (c *Client) Terminate(extent scope.Extent) error {
	_, err := c.ask(request{Op: opTerminate, Extent: extent})
	return err
}

// Freeze implements [scope.Keeper].
func (c *Client) Freeze() ([]proclist.Process, error) {
	a, err := c.ask(request{Op: opFreeze})
	return a.Processes, err
}

// Thaw implements [scope.Keeper].
func (c *Client) Thaw() error {
	_, err := c.ask(request{Op: opThaw})
	return err
}

// Kill implements [scope.Keeper]. If the supervisor has died, the first Kill of
// the whole returns what the rescue did, with [ErrDied].
func (c *Client) Kill(extent scope.Extent) (walk.Outcome, error) {
	a, err := c.ask(request{Op: opKill, Extent: extent})
	c.mu.Lock()
	defer c.mu.Unlock()
	if extent != scope.Whole {
		return a.Outcome, err
	}
	if c.rescued != nil {
		a.Outcome, err = c.rescued.outcome, c.rescued.err
	}
	a.Outcome.Warnings, c.warnings, c.rescued = c.warnings, nil, nil
	return a.Outcome, err
}

// Close implements [scope.Keeper]. It returns once the supervisor has exited.
func (c *Client) Close() error {
	c.mu.Lock()
	c.closing = true
	c.mu.Unlock()
	_, err := c.call(request{Op: opClose}, nil)
	<-c.gone
	if errors.Is(err, ErrDied) {
		return nil
	}
	return err
}
