package bench

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/proclist"
)

func baselines() []baseline {
	return []baseline{
		rootAlone(),
		{name: "textbook", summary: "one snapshot, then terminates each descendant, suspending none", kill: naiveWalk},
	}
}

// naiveWalk is faulty on purpose: it suspends nothing, and lists processes only
// once. It does check each start time, so that it kills no unrelated process.
func naiveWalk(root *os.Process) error {
	table, err := proclist.Snapshot()
	if err != nil {
		return err
	}
	if top, ok := table.Find(root.Pid); ok {
		for _, p := range slices.Backward(table.Descendants(top)) {
			terminate(p.ID)
		}
	}
	return root.Kill()
}

func terminate(id proclist.ID) {
	p, err := os.FindProcess(id.PID)
	if err != nil {
		return
	}
	defer p.Release() //nolint:errcheck // nothing to be done about it
	if now, err := proclist.Find(id.PID); err == nil && now.ID == id {
		_ = p.Kill() // the witness counts what it misses
	}
}

// detached gives a process a hidden console of its own, which Ctrl-C does not reach.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

// leadOwnGroup makes no console, whose host would be counted as a survivor.
func leadOwnGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{}) // a batch file's command line is there
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP
}

func surviveClosedPipes() {}
