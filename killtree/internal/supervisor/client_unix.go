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
	"sync/atomic"
	"syscall"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// A Client is the owner's end of a supervisor. It is a [scope.Controller].
type Client struct {
	config
	process *exec.Cmd
	id      proclist.ID
	socket  *os.File
	// firstStderrLine waits for the first line of the supervisor's stderr, or for its end.
	firstStderrLine func() string

	// callMu is held from sending a request until its reply arrives.
	callMu  sync.Mutex
	frame   []byte // the latest request
	replies chan reply
	// calls counts the beginnings and ends of calls, so it is odd during one.
	// starting says that the latest is a start.
	calls    atomic.Uint64
	starting atomic.Bool
	// gone is closed once the supervisor has exited and any fallback kill is over.
	gone chan struct{}

	mu sync.Mutex
	// running holds the roots that have not exited. roots holds every root started
	// since the supervisor was last idle.
	running map[proclist.ID]*scope.Root
	roots   []proclist.ID
	idle    bool
	closing bool
	// ready says that the supervisor got as far as serving.
	ready bool
	// exitErr says how the supervisor ended, if it ended unexpectedly.
	exitErr error
	// killedFor is why the client killed the supervisor, if it did.
	killedFor string
	// unreaped says that the supervisor was given up on before it could be reaped.
	unreaped bool
	// killedTracers are the members that the owner has killed, since the last Kill.
	killedTracers []proclist.Process
	// fallback holds the result of killing a dead supervisor's tree, until Kill
	// returns it.
	fallback *fallbackKill
	// warnings may arrive with any message. They too are kept until Kill returns them.
	warnings []string
	// account adds up those of the messages, until TakeAccount returns it.
	account kernel.Account
}

type reply struct {
	message
	root *scope.Root
}

func newClient(process *exec.Cmd, socket *os.File, cfg config, firstStderrLine func() string) *Client {
	c := &Client{
		config: cfg, process: process, socket: socket, firstStderrLine: firstStderrLine, idle: true,
		replies: make(chan reply, 1), gone: make(chan struct{}),
		running: map[proclist.ID]*scope.Root{},
	}
	p, _ := proclist.Find(process.Process.Pid) // without a start time, its pid must do
	c.id = proclist.ID{PID: process.Process.Pid, Start: p.Start}
	clients.add(c)
	go c.watch()
	_ = sendWithFiles(socket, encode(&cfg, nil), nil) // the first request fails in the same way
	go c.readMessages()
	return c
}

// Alive reports whether the supervisor can take another command.
func (c *Client) Alive() bool {
	c.mu.Lock() // a caller that has seen a root fail in handleExit must get false
	defer c.mu.Unlock()
	select {
	case <-c.gone:
		return false
	default:
		return true
	}
}

func (c *Client) readMessages() {
	messages := bufio.NewReader(c.socket)
	for {
		var m message
		if decode(messages, &m) != nil {
			c.handleExit()
			return
		}
		if root := c.apply(m); !m.Notice {
			c.replies <- reply{m, root}
		}
	}
}

// apply records what a message says about the roots. It returns the root that has
// just started, if there is one.
func (c *Client) apply(m message) (started *scope.Root) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ready = true
	c.account.Add(m.Account)
	if !m.Notice && m.Root.PID != 0 {
		started = scope.NewRoot(m.Root)
		c.running[m.Root], c.roots, c.idle = started, append(c.roots, m.Root), false
	}
	if root := c.running[m.Root]; m.Exited && root != nil {
		delete(c.running, m.Root)
		root.Finish(m.Status, wireError{Text: m.StatusErr}.err())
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

// call sends a request and waits for the reply. It returns ErrDied if the
// supervisor has exited, expectedly or not.
func (c *Client) call(r request, fds []int) (reply, error) {
	c.callMu.Lock()
	defer c.callMu.Unlock()
	c.starting.Store(r.Op == opStart)
	c.calls.Add(1)
	defer c.calls.Add(1)
	c.frame = encode(&r, c.frame)
	if sendWithFiles(c.socket, c.frame, fds) != nil && r.Op == opStart {
		_ = c.process.Process.Kill() // half a request has corrupted the stream
	}
	select {
	case resp := <-c.replies:
		return resp, resp.Err.err()
	case <-c.gone:
	}
	select {
	case resp := <-c.replies:
		return resp, resp.Err.err()
	default:
		return reply{}, ErrDied
	}
}

// callUnlessIdle skips the request if no process is left, which saves most
// commands a round trip. A dead supervisor counts as idle.
func (c *Client) callUnlessIdle(r request) (reply, error) {
	c.mu.Lock()
	idle := c.idle
	c.mu.Unlock()
	if idle {
		return reply{}, nil
	}
	resp, err := c.call(r, nil)
	if errors.Is(err, ErrDied) {
		return resp, nil
	}
	return resp, err
}

func (c *Client) start(description command, fds []int) (*scope.Root, error) {
	description.Env = scope.WithTag(description.Env, c.Tag) // for a fallback kill
	c.mu.Lock()
	c.idle = false
	c.mu.Unlock()
	resp, err := c.call(request{Op: opStart, Command: description}, fds)
	if errors.Is(err, ErrDied) && c.exitErr != nil {
		err = c.exitErr
	}
	return resp.root, err
}

// Members implements [scope.Controller].
func (c *Client) Members(selection scope.Selection) ([]proclist.Process, error) {
	resp, err := c.callUnlessIdle(request{Op: opMembers, Selection: selection})
	return resp.Processes, err
}

// Signal implements [scope.Controller].
func (c *Client) Signal(root int, signal os.Signal) error {
	number, ok := signal.(syscall.Signal)
	if !ok {
		return fmt.Errorf("cannot send %v: it is not a system signal", signal)
	}
	_, err := c.call(request{Op: opSignal, Selection: scope.Selection(root), Signal: number}, nil)
	if errors.Is(err, ErrDied) {
		return os.ErrProcessDone
	}
	return err
}

// Terminate implements [scope.Controller].
func (c *Client) Terminate(selection scope.Selection) error {
	_, err := c.callUnlessIdle(request{Op: opTerminate, Selection: selection})
	return err
}

// Freeze implements [scope.Controller].
func (c *Client) Freeze() ([]proclist.Process, error) {
	resp, err := c.callUnlessIdle(request{Op: opFreeze})
	c.mu.Lock()
	defer c.mu.Unlock()
	return withMore(resp.Processes, c.killedTracers...), err
}

// Thaw implements [scope.Controller].
func (c *Client) Thaw() error {
	_, err := c.callUnlessIdle(request{Op: opThaw})
	return err
}

// Kill implements [scope.Controller]. If the supervisor has died, the first Kill
// of the whole tree returns the result of the fallback kill, with [ErrDied].
func (c *Client) Kill(selection scope.Selection) (walk.Outcome, error) {
	resp, err := c.callUnlessIdle(request{Op: opKill, Selection: selection})
	c.mu.Lock()
	defer c.mu.Unlock()
	if selection != scope.WholeTree {
		return resp.Outcome, err
	}
	if c.fallback != nil {
		resp.Outcome, err = c.fallback.outcome, c.fallback.err
	}
	resp.Outcome.Killed, c.killedTracers = withMore(resp.Outcome.Killed, c.killedTracers...), nil
	resp.Outcome.Warnings, c.warnings, c.fallback = c.warnings, nil, nil
	return resp.Outcome, err
}

// SetLimits implements [scope.Controller].
func (c *Client) SetLimits(limits kernel.Limits) (enforced bool) {
	resp, _ := c.call(request{Op: opSetLimits, Limits: limits}, nil) // the next start meets the same error
	return resp.Enforced
}

// TakeAccount implements [scope.Controller].
func (c *Client) TakeAccount() kernel.Account {
	c.mu.Lock()
	defer c.mu.Unlock()
	account := c.account
	c.account = kernel.Account{}
	return account
}

// Close implements [scope.Controller]. It returns once the supervisor has exited.
func (c *Client) Close() error {
	c.mu.Lock()
	c.closing = true
	c.mu.Unlock()
	_, err := c.call(request{Op: opClose}, nil)
	<-c.gone
	if c.unreaped && c.StandIn {
		return ErrUnreaped
	}
	if errors.Is(err, ErrDied) {
		return nil
	}
	return err
}
