package killtree_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/internal/threads"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
	"github.com/atfrun/atfrun/testdata/testenv"
)

func oomScoreOf(t *testing.T, pid int) string {
	t.Helper()
	return strings.TrimSpace(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid)))(t)))
}

func TestOnlyAnExpendableTreeIsOfferedToTheOOMKiller(t *testing.T) {
	needsSupervisor(t)
	testenv.SpareFromOOMKiller(t)
	own := oomScoreOf(t, os.Getpid())
	for expendable, want := range map[bool]string{false: own, true: "1000"} {
		options := killtree.Options{Expendable: expendable}
		// The command's first act is to fork.
		const script = "cat /proc/self/oom_score_adj; :"
		supervisor := must(options.NewSupervisor(killtree.Auto))(t)
		defer supervisor.Close()
		for range 20 {
			if got := strings.TrimSpace(outputIn(t, supervisor, sh(script))); got != want {
				t.Fatalf("%+v: a slot's tree has the score %s, want %s", options, got, want)
			}
		}
		if got := oomScoreOf(t, supervisorOf(t, must(supervisor.Start(sh("exec sleep 60")))(t)).PID); got != own {
			t.Errorf("%+v: the supervisor has the score %s, want %s", options, got, own)
		}

		cmd := sh(script + "; exec sleep 60")
		started := pipeFrom(t, cmd)
		tree := must(options.Start(cmd, killtree.Auto))(t)
		defer tree.Close()
		if got := strings.TrimSpace(must(started().ReadString('\n'))(t)); got != want || oomScoreOf(t, cmd.Process.Pid) != own {
			t.Errorf("%+v: the tree has the score %s and its stand-in %s", options, got, oomScoreOf(t, cmd.Process.Pid))
		}
	}
}

func TestSlotHasFewThreadsAndSurvivesSignalsWhateverItInherits(t *testing.T) {
	needsSupervisor(t)
	if !inside(t) {
		for _, preparation := range []string{":", "trap '' HUP INT TERM TSTP TTIN TTOU CONT"} {
			direct := again(t)
			cmd := exec.Command("sh", append([]string{"-c", preparation + `; exec "$@"`, "sh"}, direct.Args...)...)
			cmd.Env = direct.Env
			passes(t, cmd)
		}
		return
	}
	// The runtime starts one more when it finds the others not yet parked.
	const slack = 1
	fewest := 100
	for range 5 {
		supervisor := newSupervisor(t, killtree.Auto)
		id := supervisorOf(t, must(supervisor.Start(sh("exec sleep 60")))(t))
		for _, signal := range []unix.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGTERM, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU} {
			check(t, unix.Kill(id.PID, signal))
		}
		if got := outputIn(t, supervisor, sh("exec grep SigIgn /proc/self/status")); !strings.Contains(got, "\t0000000000000000") {
			t.Errorf("a command began with %s", got)
		}
		if report := must(supervisor.Kill())(t); len(report.Killed) != 1 {
			t.Errorf("got %+v", report)
		}
		fewest = min(fewest, must(proclist.Find(id.PID))(t).Threads)
	}
	if fewest < threads.PerSupervisor || fewest > threads.PerSupervisor+slack {
		t.Errorf("a supervisor has %d threads, want %d", fewest, threads.PerSupervisor)
	}
}
