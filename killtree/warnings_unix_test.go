//go:build unix

package killtree_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/testdata/testenv"
)

func warnsOf(report killtree.Report, text string) bool {
	return slices.ContainsFunc(report.Warnings, func(warning string) bool { return strings.Contains(warning, text) })
}

// FreeBSD cannot read an empty environment, and Linux hides that of a program
// which the user may run but not read.
func TestOrphanWhoseMarksCannotBeReadIsToldOf(t *testing.T) {
	if inside(t) {
		daemon := exec.Command(os.Getenv("SLEEP"), "60")
		daemon.Env, daemon.SysProcAttr = []string{}, &syscall.SysProcAttr{Setsid: true}
		check(t, daemon.Start())
		fmt.Println(daemon.Process.Pid)
		syscall.Exit(0)
	}
	if runtime.GOOS != "freebsd" && (runtime.GOOS != "linux" || os.Geteuid() == 0) {
		t.Skip("this user can read the environment of any orphan here")
	}
	sleep := filepath.Join(t.TempDir(), "sleep")
	check(t, sh(`cp "$1" "$2" && chmod 111 "$2"`, testenv.Peer(t, "sleep"), sleep).Run())
	t.Setenv(kernel.DisableVariable, string(kernel.LimitMark+","+kernel.Descriptor))
	supervisor := newSupervisor(t, killtree.Marker)
	cmd := again(t, "SLEEP="+sleep)
	started := pipeFrom(t, cmd)
	child := must(supervisor.Start(cmd))(t)
	daemon := readProcess(t, started())
	defer func() { must(killtree.Kill(daemon.ID))(t) }()
	<-child.Done()

	named := fmt.Sprintf("pid %d ", daemon.PID)
	if report := must(supervisor.Kill())(t); !warnsOf(report, named) || kernel.Exited(daemon.ID) {
		t.Errorf("got %+v; the daemon has exited: %v", report, kernel.Exited(daemon.ID))
	}
	if report := must(supervisor.Kill())(t); warnsOf(report, named) {
		t.Errorf("it was told of twice: %q", report.Warnings)
	}
}

func TestForkThatTheKernelCannotTrackIsToldOf(t *testing.T) {
	if inside(t) {
		if os.Getenv("CHANGE_USER") != "" {
			check(t, syscall.Setuid(32767))
		}
		daemon := &exec.Cmd{Path: "/bin/sleep", Args: []string{"sleep", "60"}, Env: []string{}, Dir: "/"}
		daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		check(t, daemon.Start())
		syscall.Exit(0)
	}
	needs(t, killtree.Track)
	testenv.Root(t)
	supervisor := newSupervisor(t, killtree.Auto)
	for _, change := range []string{"yes", ""} {
		outputIn(t, supervisor, again(t, "CHANGE_USER="+change))
		// Its mark gives the daemon away all the same.
		if report := must(supervisor.Kill())(t); warnsOf(report, "could not track") != (change != "") || len(report.Killed) != 1 {
			t.Errorf("with a change of user %q: got %+v", change, report)
		}
	}
}

func TestMarkerSaysOnceThatALimitLeavesNoRoomForItsMark(t *testing.T) {
	if !marksByLimit() {
		t.Skip("there are no marks in limits here")
	}
	if !inside(t) {
		passes(t, again(t))
		return
	}
	check(t, kernel.LowerMarkLimit(64<<20))
	supervisor := newSupervisor(t, killtree.Marker)
	for _, first := range []bool{true, false} {
		outputIn(t, supervisor, sh(":"))
		if report := must(supervisor.Kill())(t); warnsOf(report, "no room for a mark") != first {
			t.Errorf("for the first tree (%v): got %q", first, report.Warnings)
		}
	}
}
