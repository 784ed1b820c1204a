package bench

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"

	"github.com/atfrun/atfrun/proclist"
)

const (
	rootBaseline   = "root"
	killpgBaseline = "killpg"
)

// A baseline is a naive way of killing that other programs use. The strategies are
// compared with it.
type baseline struct {
	name, summary string
	attributes    *syscall.SysProcAttr
	// kill is called before the root is reaped, so the root's pid is still its own.
	kill func(root *os.Process) error
}

func rootAlone() baseline {
	return baseline{
		name: rootBaseline, summary: "kills the root alone, as exec.CommandContext does",
		kill: (*os.Process).Kill,
	}
}

func baselineNames() []string {
	var names []string
	for _, b := range baselines() {
		names = append(names, b.name)
	}
	return names
}

func findBaseline(name string) (baseline, bool) {
	for _, b := range baselines() {
		if b.name == name {
			return b, true
		}
	}
	return baseline{}, false
}

func (b baseline) start(cmd *exec.Cmd) (killer, error) {
	if b.attributes != nil {
		cmd.SysProcAttr = b.attributes
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &baselineKiller{baseline: b, plainRoot: plainRoot{cmd: cmd}}, nil
}

type baselineKiller struct {
	plainRoot
	baseline baseline
}

func (k *baselineKiller) kill(context.Context) error {
	err := k.baseline.kill(k.cmd.Process)
	// Each of these is some system's error for a root that has exited already.
	if errors.Is(err, os.ErrProcessDone) || errors.Is(err, os.ErrPermission) || errors.Is(err, syscall.ESRCH) {
		return nil
	}
	return err
}

// A plainRoot is a root that was started as a child, under no strategy.
type plainRoot struct {
	cmd    *exec.Cmd
	reaped bool
}

func (r *plainRoot) awaitKillTime(ctx context.Context, tgt target, leak bool) (int, error) {
	return awaitGrown(ctx, tgt, leak, r.rootExited)
}

// rootExited leaves the root unreaped.
func (r *plainRoot) rootExited() bool {
	p, err := proclist.Find(r.cmd.Process.Pid)
	return errors.Is(err, proclist.ErrGone) || err == nil && p.State == proclist.Zombie
}

func (r *plainRoot) close() {
	if !r.reaped {
		r.reaped = true
		_ = r.cmd.Process.Kill() // it is usually dead already
		_ = r.cmd.Wait()
	}
}
