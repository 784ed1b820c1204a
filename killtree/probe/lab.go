package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/atfrun/atfrun/proclist"
)

// A lab is the apparatus of one trial: it starts fixtures, acts on them,
// watches them and clears them away.
//
// Its first error sticks. From then on it starts nothing, signals nothing and
// waits for nothing, so that an experiment can be written as its steps alone.
type lab struct {
	ctx    context.Context
	warden *warden
	log    logbook
	err    error

	// pause and measured belong to the experiment.
	pause, measured time.Duration
	// window is how long it takes to be sure that nothing is going to happen.
	window time.Duration

	reports   *pipe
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

	// A root is the lab's own child. It stays unreaped until the trial is
	// over, so its pid and its group cannot become a stranger's.
	root     *exec.Cmd
	lifeline *os.File
	// handle lets any fixture be killed without naming its pid again.
	handle *os.Process
}

func (p *process) reaped() bool { return p.root != nil && p.root.ProcessState != nil }

func openLab(ctx context.Context, w *warden, pause time.Duration) (*lab, error) {
	l := &lab{ctx: ctx, warden: w, pause: pause, window: leastWindow, log: logbook{began: time.Now()}}
	l.reports = l.newPipe(l.log.listen)
	l.stderr = l.reports.write
	return l, l.err
}

func (l *lab) fail(err error) {
	l.err = cmp.Or(l.err, err)
}

func (l *lab) ok() bool {
	l.fail(cmp.Or(l.ctx.Err(), l.log.failure()))
	return l.err == nil
}

// note adds to the timeline, unless the lab has failed and so sees nothing.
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
	// Starting a program is far more work than acting on a signal, and it
	// slows down with the machine.
	l.window = max(l.window, min(time.Since(began), mostWindow))
	return root
}

// launch starts a fixture, away from the caller's process group.
func (l *lab) launch(p plan) *process {
	root := &process{name: p.Name}
	if !l.ok() {
		return root
	}
	p.Place = cmp.Or(p.Place, ownGroup)
	stdin, lifeline, err := os.Pipe()
	if err != nil {
		l.fail(err)
		return root
	}
	defer stdin.Close()
	cmd, err := p.command(stdin, l.reports.write, l.stderr)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		lifeline.Close()
		l.fail(err)
		return root
	}
	root.root, root.lifeline, root.handle = cmd, lifeline, cmd.Process
	l.enrol(root, cmd.Process.Pid)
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
	l.enrol(p, pid)
	return p
}

func (l *lab) enrol(p *process, pid int) {
	l.processes = append(l.processes, p)
	l.log.note(p.name, "has pid %d", pid)
	p.PID = pid
	// NetBSD withholds the start time during an exec. Without it the process
	// could not be recognised later, to be thawed.
	l.within(longPatience, func() bool {
		now := l.find(p)
		p.Start = now.Start
		return p.Start != 0 || now.State == proclist.Zombie
	})
}

// cue makes a root start its Child. Descendants share the lifeline and might
// take a cue for themselves, so it works only once.
func (l *lab) cue(p *process) {
	if l.ok() {
		l.log.note(p.name, "← start your child")
		_, err := p.lifeline.Write([]byte{0})
		l.fail(err)
	}
}

// reap collects a root that has died, and says how it did.
func (l *lab) reap(p *process) *os.ProcessState {
	if l.mustReach(p, dead); !l.ok() {
		return nil
	}
	if err := p.root.Wait(); !p.reaped() {
		l.fail(err)
		return nil
	}
	l.log.note(p.name, "is reaped: %s", p.root.ProcessState)
	return p.root.ProcessState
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

// close ends every fixture, however the trial went. Each holds the report pipe
// from birth, so its end shows that even those which the lab never met are gone.
func (l *lab) close() {
	for _, p := range l.pipes {
		p.write.Close()
	}
	for _, p := range l.processes {
		if p.root != nil {
			p.lifeline.Close()
		}
		if p.stopped {
			thaw(p.ID)
		}
	}
	select {
	case <-l.reports.ended:
	case <-time.After(longPatience):
		l.fail(errors.New("a fixture did not exit when it was told to, and was killed"))
		for _, p := range l.processes {
			if now, err := proclist.Find(p.PID); err == nil && now.ID == p.ID {
				_ = p.handle.Kill()
			}
		}
	}
	l.fail(l.log.failure()) // one that was read after the trial's last step
	for _, j := range l.jobs {
		j.close()
	}
	for _, p := range l.processes {
		l.release(p)
	}
}

func (l *lab) release(p *process) {
	switch {
	case p.root == nil:
		_ = p.handle.Release()
	case !p.reaped():
		if err := p.root.Wait(); !p.reaped() {
			l.fail(fmt.Errorf("reaping %s: %w", p.name, err))
		}
	}
}
