package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/proclist"
)

// A lab runs one trial: it starts fixtures, signals them, watches them and cleans them up.
//
// It keeps its first error. From then on it starts nothing, signals nothing and
// waits for nothing, so an experiment needs no error check between its steps.
type lab struct {
	ctx    context.Context
	thawer *thawer
	log    trialLog
	err    error

	// pause is an input of the experiment, and measured an output.
	pause, measured time.Duration
	// window is how long to watch before concluding that nothing happens.
	window time.Duration
	// goTargets lets a test have the targets of a system that has no bare ones.
	goTargets bool

	messages  *pipe
	stderr    *os.File // given to fixtures started from now on
	pipes     []*pipe
	jobs      []*job
	processes []*process
}

// A process is a fixture that the lab knows by name.
type process struct {
	proclist.ID
	name    string
	seen    state
	stopped bool // it has been sent SIGSTOP

	// root is set if the process is the lab's own child. A root stays unreaped until the
	// trial is over, so its pid and group id cannot be reused.
	root     bool
	lifeline *os.File
	end      *os.ProcessState // once it is reaped
	// handle kills a fixture without another lookup of its pid.
	handle *os.Process
}

func (p *process) reaped() bool { return p.end != nil }

func openLab(ctx context.Context, th *thawer, pause time.Duration) (*lab, error) {
	l := &lab{ctx: ctx, thawer: th, pause: pause, window: minWindow, log: trialLog{began: time.Now(), news: make(chan struct{}, 1)}}
	l.messages = l.newPipe(l.log.listen)
	l.stderr = l.messages.write
	return l, l.err
}

func (l *lab) fail(err error) {
	l.err = cmp.Or(l.err, err)
}

func (l *lab) ok() bool {
	l.fail(cmp.Or(l.ctx.Err(), l.log.failure()))
	return l.err == nil
}

// note adds to the timeline, unless the lab has failed.
func (l *lab) note(who, format string, args ...any) {
	if l.ok() {
		l.log.note(who, format, args...)
	}
}

// start starts a fixture and waits until it is ready.
func (l *lab) start(p plan) *process {
	began := time.Now()
	root := l.launch(p)
	l.mustHear(p.Name, saysReady)
	// The time to start a fixture is a safe window: a start is far more work than acting
	// on a signal, and takes longer on a slower machine.
	l.window = max(l.window, min(time.Since(began), maxWindow))
	return root
}

// launch starts a fixture outside the caller's process group, and does not wait for it.
func (l *lab) launch(p plan) *process {
	p.Place = cmp.Or(p.Place, ownGroup)
	return l.launchBy(p.Name, func(lifeline *os.File) (*os.Process, error) {
		return p.start(lifeline, l.messages.write, l.stderr)
	})
}

// launchBy makes a root of the child that start starts with a new lifeline.
func (l *lab) launchBy(name string, start func(lifeline *os.File) (*os.Process, error)) *process {
	root := &process{name: name}
	if !l.ok() {
		return root
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		l.fail(err)
		return root
	}
	defer theirs.Close()
	child, err := start(theirs)
	if err != nil {
		ours.Close()
		l.fail(err)
		return root
	}
	root.root, root.lifeline, root.handle = true, ours, child
	l.track(root, child.Pid)
	return root
}

// descendant waits until a fixture's child, or a later descendant, is ready.
func (l *lab) descendant(name string) *process {
	p := &process{name: name}
	pid := l.mustHear(name, saysReady)
	if !l.ok() {
		return p
	}
	var err error
	if p.handle, err = os.FindProcess(pid); err != nil {
		l.fail(err)
		return p
	}
	l.track(p, pid)
	return p
}

func (l *lab) track(p *process, pid int) {
	l.processes = append(l.processes, p)
	l.log.note(p.name, "has pid %d", pid)
	p.PID = pid
	// NetBSD gives no start time during an exec. Wait for one, since thaw needs it to
	// recognise the process.
	l.waitUntil(startTimeout, func() bool {
		now := l.find(p)
		p.Start = now.Start
		return p.Start != 0 || now.State == proclist.Zombie
	})
}

// requestChild makes a root start its Child. It works only once: descendants share
// the lifeline, and one of them might read a second request.
func (l *lab) requestChild(p *process) { l.request(p, requestChild) }

// request writes to a root's lifeline. That the root is dead is for the caller to see.
func (l *lab) request(p *process, r request) {
	if !l.ok() {
		return
	}
	l.log.note(p.name, "← %s", r)
	if _, err := p.lifeline.Write([]byte{byte(r)}); !errors.Is(err, syscall.EPIPE) {
		l.fail(err)
	}
}

// reap waits for a root to die, and returns its exit status.
func (l *lab) reap(p *process) *os.ProcessState {
	if l.mustReach(p, dead); !l.ok() {
		return nil
	}
	if l.release(p); p.reaped() {
		l.log.note(p.name, "is reaped: %s", p.end)
	}
	return p.end
}

// A pipe is read by the lab and written by fixtures.
type pipe struct {
	write *os.File
	ended chan struct{} // closed at the end of file
}

func (l *lab) newPipe(drain func(io.Reader)) *pipe {
	read, write, err := os.Pipe()
	p := &pipe{write, make(chan struct{})}
	if err != nil {
		l.fail(err)
		return p
	}
	l.pipes = append(l.pipes, p)
	go func() {
		drain(read)
		read.Close()
		close(p.ended)
	}()
	return p
}

func (p *pipe) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// close ends every fixture, however the trial went. All fixtures inherit the message
// pipe, so its end shows that even those the lab does not know are gone.
func (l *lab) close() {
	for _, p := range l.pipes {
		p.write.Close()
	}
	for _, p := range l.processes {
		if p.root {
			p.lifeline.Close()
		}
		if p.stopped {
			thaw(p.ID)
		}
	}
	select {
	case <-l.messages.ended:
	case <-time.After(startTimeout):
		l.fail(errors.New("a fixture did not exit when it was told to, and was killed"))
		for _, p := range l.processes {
			if now, err := proclist.Find(p.PID); err == nil && now.ID == p.ID {
				_ = p.handle.Kill()
			}
		}
	}
	l.fail(l.log.failure()) // a failure that was read after the trial's last step
	for _, j := range l.jobs {
		j.close()
	}
	for _, p := range l.processes {
		l.release(p)
	}
}

func (l *lab) release(p *process) {
	switch {
	case !p.root:
		_ = p.handle.Release()
	case !p.reaped():
		var err error
		if p.end, err = p.handle.Wait(); err != nil {
			l.fail(fmt.Errorf("reaping %s: %w", p.name, err))
		}
	}
}
