package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

const (
	// reapInterval is how often the dead are reaped while a user's killer runs, since it may wait
	// for their pids to disappear. Most killers are done before the first time.
	reapInterval = 20 * time.Millisecond
	// killerGrace lets members act on a signal other than SIGKILL after their killer has exited.
	killerGrace = 100 * time.Millisecond
)

var (
	// errUnfinished means that a user's killer was still running at its limit.
	errUnfinished = errors.New("the killer has not finished")
	// errDeadlineTooSoon means that a wrapper's time limit ran out before the tree was ready for it.
	errDeadlineTooSoon = errors.New("the tree was not grown within the killer's {seconds}")
)

// A killerProcess is a running user's killer.
type killerProcess struct {
	cmd    *exec.Cmd
	id     proclist.ID
	output *killerOutput
	exited chan struct{}
	// exitedAt is set when exited is closed.
	exitedAt time.Time
}

// startKiller gives the killer a group of its own, so that what it sends there misses the worker.
func startKiller(cmd *exec.Cmd) (*killerProcess, error) {
	output, pipe, err := newKillerOutput()
	if err != nil {
		return nil, err
	}
	defer pipe.Close()
	if cmd.Stderr == nil {
		cmd.Stdout, cmd.Stderr = pipe, pipe
	}
	leadOwnGroup(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	found, _ := proclist.Find(cmd.Process.Pid) // one that has gone already needs no killing
	p := &killerProcess{cmd: cmd, id: found.ID, output: output, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // it is scored by the survivors, not by its status
		p.exitedAt = time.Now()
	}()
	return p, nil
}

// wait calls reap now and then, until the killer exits.
func (p *killerProcess) wait(ctx context.Context, limit time.Duration, reap func()) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errUnfinished)
	defer cancel()
	for {
		select {
		case <-p.exited:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(reapInterval):
			reap()
		}
	}
}

func (p *killerProcess) close() {
	_, _ = killtree.Kill(p.id) // it has usually exited
	_ = p.cmd.Process.Kill()
	<-p.exited
}

func (u userKiller) start(cmd *exec.Cmd, sw *sweeper) (killer, error) {
	sw.mark(cmd)
	if slices.Contains(u.Words.strings(), commandPlaceholder) {
		return u.startWrapper(cmd, sw)
	}
	leadOwnGroup(cmd) // so that the killer can name the root's group and session by the same number
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &pidKiller{userKiller: u, plainRoot: plainRoot{cmd: cmd}, sweeper: sw}, nil
}

// A pidKiller is run at the order to kill, and given the root's pid.
type pidKiller struct {
	userKiller
	plainRoot
	sweeper *sweeper
	process *killerProcess
	// failed says that it exited by itself, and not with status 0.
	failed bool
}

func (k *pidKiller) kill(ctx context.Context) (err error) {
	argv := k.expand(k.cmd.Process.Pid, nil)
	cmd := killtree.Command(context.Background(), argv[0], argv[1:]...)
	k.sweeper.mark(cmd)
	if k.process, err = startKiller(cmd); err != nil {
		return err
	}
	err = k.process.wait(ctx, k.Limit, func() {
		if k.rootExited() {
			k.plainRoot.close()
		}
		k.sweeper.reapOrphans(k.cmd.Process.Pid, cmd.Process.Pid)
	})
	if err != nil {
		k.process.close() // so that it kills no more, and is not counted as a survivor
		return err
	}
	k.failed = cmd.ProcessState != nil && !cmd.ProcessState.Success()
	return nil
}

// failure returns how the killer failed and what it printed, or "" if it did not fail.
func (k *pidKiller) failure() string {
	if !k.failed {
		return ""
	}
	return k.process.cmd.ProcessState.String() + k.process.output.quote()
}

func (k *pidKiller) close() {
	if k.process != nil {
		k.process.close()
	}
	k.plainRoot.close()
}

// A wrapper is a killer that starts the tree itself. Its order to kill is the root's exit in a
// Leak trial, else the end of its own time limit if it takes one, else SIGTERM.
type wrapper struct {
	userKiller
	*killerProcess
	sweeper  *sweeper
	deadline time.Time // no later than the wrapper's own, whose clock starts after ours
	signal   bool
}

func (u userKiller) startWrapper(root *exec.Cmd, sw *sweeper) (_ killer, err error) {
	argv := u.expand(0, root.Args)
	cmd := killtree.Command(context.Background(), argv[0], argv[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = root.Env, root.Stdout, root.Stderr, root.ExtraFiles
	w := &wrapper{userKiller: u, sweeper: sw, deadline: time.Now().Add(time.Duration(u.Seconds) * time.Second)}
	if w.killerProcess, err = startKiller(cmd); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *wrapper) awaitKillTime(ctx context.Context, tgt target, leak bool) (int, error) {
	growing, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-growing.Done():
		case <-w.exited:
			// The tree may have been grown before the wrapper ended it. Give the target time to see that.
			time.Sleep(time.Second)
			cancel(errors.New("the killer has exited"))
		}
	}()
	size, err := tgt.waitGrown(growing, func() error { return nil })
	if leak && errors.Is(err, errDiedEarly) {
		err = nil // the root exits as soon as the tree is grown, and the wrapper has been quick
	}
	switch left := time.Until(w.deadline); {
	case w.Seconds > 0 && left <= 0 && ctx.Err() == nil:
		return 0, errDeadlineTooSoon
	case err != nil:
		return 0, fmt.Errorf("%w%s", err, w.output.quote())
	case w.Seconds == 0:
		w.signal = !leak
	case leak:
		w.Limit += left
	default:
		select {
		case <-time.After(left):
		case <-growing.Done(): // the wrapper has exited, or ctx has ended and kill will report it
		}
		return size, w.checkNotEarly()
	}
	return size, nil
}

// checkNotEarly refuses an exit before the time limit, since the kill is timed from that.
func (w *wrapper) checkNotEarly() error {
	select {
	case <-w.exited:
		if w.exitedAt.Before(w.deadline) {
			return fmt.Errorf("the killer exited before its {seconds} were over, so its kill cannot be timed%s", w.output.quote())
		}
	default:
	}
	return nil
}

func (w *wrapper) kill(ctx context.Context) error {
	if w.signal {
		if err := w.cmd.Process.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
			return err
		}
	}
	return w.wait(ctx, w.Limit, func() { w.sweeper.reapOrphans(w.cmd.Process.Pid) })
}
