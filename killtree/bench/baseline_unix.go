//go:build unix

package bench

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/proclist"
)

func baselines() []baseline {
	return []baseline{
		rootAlone(),
		{
			name: killpgBaseline, summary: "one SIGKILL to the root's process group, then reaps it",
			attributes: &syscall.SysProcAttr{Setpgid: true}, kill: killGroupAndReap,
		},
		{
			name: "textbook", summary: "SIGSTOP, lists the children at once, recurses, then SIGKILL",
			kill: func(root *os.Process) error { return naiveWalk(root.Pid, unix.SIGKILL) },
		},
		{
			name: "atf-2008", summary: "ATF's walk of 2008: SIGSTOP, recurses, then SIGTERM and SIGCONT",
			kill: func(root *os.Process) error { return naiveWalk(root.Pid, unix.SIGTERM, unix.SIGCONT) },
		},
	}
}

// killGroupAndReap is the cheapest possible way to kill a tree. Where the worker is
// a subreaper it reaps the whole group; elsewhere only the root.
func killGroupAndReap(root *os.Process) error {
	group := root.Pid
	if err := unix.Kill(-group, unix.SIGKILL); err != nil {
		return err
	}
	_ = root.Release() // so that nothing signals its pid after the reap below
	for {
		if _, err := unix.Wait4(-group, nil, 0, nil); err != nil && !errors.Is(err, unix.EINTR) {
			return nil
		}
	}
}

// naiveWalk is faulty on purpose: it does not wait for SIGSTOP to take effect, and
// lists children only once. It does check each child's parent, so that it signals no
// unrelated process.
func naiveWalk(pid int, signals ...syscall.Signal) error {
	if err := unix.Kill(pid, unix.SIGSTOP); err != nil {
		return err
	}
	for _, child := range childrenOf(pid) {
		if p, err := proclist.Find(child); err == nil && p.Parent == pid && child > 1 {
			_ = naiveWalk(child, signals...) // the witness counts what it misses
		}
	}
	for _, sig := range signals {
		if err := unix.Kill(pid, sig); err != nil {
			return err
		}
	}
	return nil
}

// listedChildrenOf reads the whole process table, as most systems require.
func listedChildrenOf(pid int) []int {
	table, err := proclist.Snapshot()
	if err != nil {
		return nil
	}
	parent, _ := table.Find(pid)
	var pids []int
	for _, child := range table.Children(parent) {
		pids = append(pids, child.PID)
	}
	return pids
}

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func leadOwnGroup(cmd *exec.Cmd) { cmd.SysProcAttr = detached() }

// surviveClosedPipes catches SIGPIPE. If it were ignored, the trees would inherit that.
func surviveClosedPipes() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
