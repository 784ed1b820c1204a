package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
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
	// maxKillerOutput is how much of a killer's output an error quotes.
	maxKillerOutput = 500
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
	exited chan struct{}
}

// startKiller gives the killer a group of its own, so that what it sends there misses the worker.
func startKiller(cmd *exec.Cmd) (*killerProcess, error) {
	leadOwnGroup(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	found, _ := proclist.Find(cmd.Process.Pid) // one that has gone already needs no killing
	p := &killerProcess{cmd: cmd, id: found.ID, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // it is scored by the survivors, not by its status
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

func (u userKiller) start(cmd *exec.Cmd, sw *sweeper, dir string) (killer, error) {
	if slices.Contains(u.Words.strings(), commandPlaceholder) {
		return u.startWrapper(cmd, sw, dir)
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
}

func (k *pidKiller) kill(ctx context.Context) (err error) {
	argv := k.expand(k.cmd.Process.Pid, nil)
	if k.process, err = startKiller(killtree.Command(context.Background(), argv[0], argv[1:]...)); err != nil {
		return err
	}
	return k.process.wait(ctx, k.Limit, func() {
		if k.rootExited() {
			k.plainRoot.close()
		}
		k.sweeper.reapOrphans(k.cmd.Process.Pid, k.process.cmd.Process.Pid)
	})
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
	sweeper    *sweeper
	outputFile string
	deadline   time.Time // no later than the wrapper's own, whose clock starts after ours
	signal     bool
}

func (u userKiller) startWrapper(root *exec.Cmd, sw *sweeper, dir string) (killer, error) {
	argv := u.expand(0, root.Args)
	cmd := killtree.Command(context.Background(), argv[0], argv[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = root.Env, root.Stdout, root.Stderr, root.ExtraFiles
	w := &wrapper{userKiller: u, sweeper: sw, outputFile: filepath.Join(dir, "killer-output")}
	output, err := os.Create(w.outputFile)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	if cmd.Stderr == nil {
		cmd.Stdout, cmd.Stderr = output, output
	}
	w.deadline = time.Now().Add(time.Duration(u.Seconds) * time.Second)
	if w.killerProcess, err = startKiller(cmd); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *wrapper) awaitOrder(ctx context.Context, tgt target, leak bool) (int, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-ctx.Done():
		case <-w.exited:
			// The target may have yet to read that a tree, which the wrapper has ended since, was grown.
			time.Sleep(time.Second)
			cancel(errors.New("the killer has exited"))
		}
	}()
	size, err := tgt.waitGrown(ctx, func() error { return nil })
	if leak && errors.Is(err, errDiedEarly) {
		err = nil // the root exits as soon as the tree is grown, and the wrapper has been quick
	}
	switch left := time.Until(w.deadline); {
	case w.Seconds > 0 && left <= 0:
		return 0, errDeadlineTooSoon
	case err != nil:
		return 0, fmt.Errorf("%w%s", err, w.output())
	case w.Seconds == 0:
		w.signal = !leak
	case leak:
		w.Limit += left
	default:
		select {
		case <-time.After(left):
		case <-ctx.Done(): // kill sees why
		}
	}
	return size, nil
}

// output returns the start of what the wrapper printed, for the end of an error.
func (w *wrapper) output() string {
	file, err := os.Open(w.outputFile)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxKillerOutput)) // a part is as good
	if len(text) == 0 {
		return ""
	}
	return fmt.Sprintf("; it printed %q", strings.TrimSpace(string(text)))
}

func (w *wrapper) kill(ctx context.Context) error {
	if w.signal {
		if err := w.cmd.Process.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
			return err
		}
	}
	return w.wait(ctx, w.Limit, func() { w.sweeper.reapOrphans(w.cmd.Process.Pid) })
}
