package proclist

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

// tellsOthersCPU is false under Wine, which may give 0 for another process.
func tellsOthersCPU() bool { return !testenv.Wine() }

func TestCommandLineIsKeptAsGiven(t *testing.T) {
	const line = `"C:\a b\x.exe"   one "t w"o \"`
	cmd := exec.Command(self())
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: line}
	child := start(t, "idle", cmd)
	if got := must(child.CommandLine())(t); got != line {
		t.Errorf("got %s, want %s", got, line)
	}
	if got, want := must(child.Argv())(t), []string{`C:\a b\x.exe`, "one", "t wo", `"`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if p, err := Find(child.PID + 1); !errors.Is(err, ErrGone) {
		t.Errorf("the next number is %+v, %v", p, err)
	}
}

func TestEndedProcessWithAnOpenHandleIsAZombie(t *testing.T) {
	child := startRole(t, "idle")
	child.input.Close()
	awaitState(t, child.PID, Zombie)
	wantGone(t, child.ID)
}

func TestListNeedsNoUndocumentedTable(t *testing.T) {
	child := startRole(t, "idle")
	table := newTable(complete(must(listToolhelp())(t), nil))
	children := table.Children(must(Find(os.Getpid()))(t))
	i := slices.IndexFunc(children, func(p Process) bool { return p.PID == child.PID })
	if i < 0 || children[i].ID != must(Find(child.PID))(t).ID || children[i].Threads == 0 || children[i].Name != filepath.Base(self()) {
		t.Errorf("pid %d is not described among %#v", child.PID, children)
	}
	if detail := readDetails()[child.PID]; detail.Parent != os.Getpid() {
		t.Errorf("the table has %#v", detail)
	}
}
