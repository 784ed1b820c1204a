package killtree_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
	"github.com/atfrun/atfrun/testdata/testenv"
)

// asInit runs the current test again as pid 1 of a new namespace, and reports
// whether this is that run.
func asInit(t *testing.T, env ...string) bool {
	t.Helper()
	if inside(t) {
		if os.Getpid() != 1 {
			t.Fatal("refusing to mount /proc and choose pids outside a new PID namespace")
		}
		check(t, unix.Mount("proc", "/proc", "proc", 0, ""))
		return true
	}
	testenv.Root(t)
	cmd := again(t, env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID, Unshareflags: unix.CLONE_NEWNS, Setsid: true}
	passes(t, cmd)
	return false
}

// startStrangerAt starts a session leader that has the given pid.
func startStrangerAt(t *testing.T, pid int) *exec.Cmd {
	t.Helper()
	// A new thread of ours may take the number first, and keeps it for long.
	for range 100 {
		if err := os.WriteFile("/proc/sys/kernel/ns_last_pid", []byte(strconv.Itoa(pid-1)), 0); err != nil {
			t.Skipf("cannot choose the next pid: %v", err)
		}
		stranger := exec.Command("sleep", "60")
		stranger.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		check(t, stranger.Start())
		if stranger.Process.Pid == pid {
			return stranger
		}
		_, _ = stranger.Process.Kill(), stranger.Wait()
	}
	return nil
}

func TestStrangerWithTheRootsPIDLives(t *testing.T) { strangerLives(t) }

func TestStrangerWithTheRootsPIDLivesWithoutInit(t *testing.T) { strangerLives(t, withoutInit+"=1") }

func TestStrangerWithTheRootsPIDLivesWithoutPidfds(t *testing.T) {
	strangerLives(t, withoutInit+"=1", kernel.DisableVariable+"=pidfd,children")
}

func strangerLives(t *testing.T, env ...string) {
	if !asInit(t, env...) {
		return
	}
	for _, strategy := range []killtree.Strategy{killtree.Auto, killtree.Group, killtree.Walk, portable} {
		// The root is reaped by the tree, or behind its back.
		for _, behindItsBack := range []bool{false, true} {
			for !strangerLivesOnce(t, strategy, behindItsBack) {
				t.Log("the pid went to a thread; again")
			}
		}
	}
}

func strangerLivesOnce(t *testing.T, strategy killtree.Strategy, behindItsBack bool) (tried bool) {
	// It lives for longer than one tick of the clock that start times go by.
	cmd := sh("sleep 0.02")
	tree := start(t, cmd, strategy)
	root, err := proclist.Find(tree.PID())
	if behindItsBack {
		check(t, cmd.Wait())
	} else {
		check(t, tree.Wait())
	}
	// The supervisor leaves its zombie to init, which is this process.
	_, _, _ = kernel.Reap(tree.PID(), nil)
	stranger := startStrangerAt(t, tree.PID())
	if stranger == nil || err != nil {
		return false
	}

	must(tree.Kill())(t)
	_, _ = tree.Signal(unix.SIGKILL), tree.Close()
	if _, err := killtree.Kill(root.ID); err == nil {
		t.Error("Kill took the stranger for the root")
	}
	// Whichever fatal signal came first is the one that it dies of.
	check(t, stranger.Process.Signal(unix.SIGALRM))
	if err := stranger.Wait(); fmt.Sprint(err) != "signal: alarm clock" {
		t.Errorf("%v, behind its back %v: the stranger ended with %v", strategy, behindItsBack, err)
	}
	return true
}

func TestProcessBeyondReachIsNamedAndLeftRunning(t *testing.T) {
	const nobody = 65534
	if !inside(t) {
		testenv.Root(t)
		// Root without CAP_KILL may start another user's process, but not signal it.
		setpriv := testenv.Peer(t, "setpriv")
		if exec.Command(setpriv, "--version").Run() != nil {
			testenv.Missing(t, "setpriv is BusyBox's, which cannot drop a capability or change the user")
		}
		cmd := again(t)
		weak := exec.Command(setpriv, append([]string{"--bounding-set=-kill"}, cmd.Args...)...)
		weak.Env = cmd.Env
		passes(t, weak)
		return
	}
	for _, strategy := range []killtree.Strategy{killtree.Walk, killtree.Group, killtree.Reaper} {
		lifeline, keeper, err := os.Pipe()
		check(t, err)
		cmd := sh(fmt.Sprintf(`sleep 60 & setpriv --reuid=%d sh -c 'echo $$; read line'; :`, nobody))
		cmd.Stdin = lifeline
		started := pipeFrom(t, cmd)
		tree := start(t, cmd, strategy)
		other := readProcess(t, started())

		report := must(tree.Kill())(t)
		if len(report.Killed) != 2 || len(report.Survivors) != 1 || report.Survivors[0].ID != other.ID ||
			report.Survivors[0].Cause != "no permission to signal it: it runs as uid 65534" {
			t.Errorf("%v: got %+v", strategy, report)
		}
		if err := tree.Wait(); err == nil || !strings.Contains(err.Error(), "no permission") {
			t.Errorf("%v: Wait returned %v", strategy, err)
		}
		_, _ = lifeline.Close(), keeper.Close()
		eventually(t, "the survivor, not being stopped, has left", func() bool { return kernel.Exited(other.ID) })
	}
}

// The first process of a PID namespace cannot finish exiting until all the others
// have been reaped. The test holds it there with a child that it does not reap.
// If the test dies, init reaps that child, so nothing stays stuck.
func TestProcessStuckInTheKernelCostsABoundedWait(t *testing.T) {
	unshare := needsPIDNamespaces(t)
	t.Parallel()
	cmd := sh(`exec "$1" --pid sh -c 'sleep 60 & first=$!; sleep 60 & echo $first; wait'`, unshare)
	started := pipeFrom(t, cmd)
	tree := start(t, cmd, killtree.Auto)
	stuck := readProcess(t, started()).PID

	namespace := must(os.Open(fmt.Sprintf("/proc/%d/ns/pid", stuck)))(t)
	defer namespace.Close()
	runtime.LockOSThread() // never unlocked, so that no other test forks from this thread
	check(t, unix.Setns(int(namespace.Fd()), unix.CLONE_NEWPID))
	unreaped := exec.Command("sleep", "60")
	check(t, unreaped.Start())
	defer func() { _, _ = unreaped.Process.Kill(), unreaped.Wait() }()

	report := must(tree.Kill())(t)
	if len(report.Killed) != 2 || len(report.Survivors) != 1 || report.Survivors[0].PID != stuck ||
		!strings.HasPrefix(report.Survivors[0].Cause, "stuck in the kernel") {
		t.Errorf("got %+v", report)
	}
}

func TestCgroupOfADeadRunIsSweptAndALiveOneIsNot(t *testing.T) {
	needs(t, killtree.Cgroup)
	if inside(t) {
		cmd := sh("echo $$; exec sleep 60")
		if cmd.Stdout = os.Stdout; os.Getenv("HOLD") != "" {
			<-start(t, cmd, killtree.Cgroup).Done()
		}
		return
	}
	// Without a supervisor, nothing ends this tree when its owner dies.
	owner := again(t, withoutInit+"=1", "HOLD=1")
	started := pipeFrom(t, owner)
	check(t, owner.Start())
	sleeper := readProcess(t, started())
	if passes(t, again(t)); kernel.Exited(sleeper.ID) {
		t.Error("another run swept a cgroup that was in use")
	}
	check(t, owner.Process.Kill())
	_ = owner.Wait()
	passes(t, again(t))
	eventually(t, "the dead run's process is gone", func() bool { return kernel.Exited(sleeper.ID) })
}
