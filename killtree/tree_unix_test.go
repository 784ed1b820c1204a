//go:build unix

package killtree_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/shapes"
	"github.com/atfrun/atfrun/proclist"
)

func TestContractCancelReleasesTheReaderOfStdout(t *testing.T) {
	for _, c := range []struct {
		strategy killtree.Strategy
		shape    string
		escapes  bool
	}{
		{killtree.Auto, "own-session", false},
		{killtree.Auto, "daemon", false},
		{killtree.Walk, "daemon-no-env", true},
	} {
		t.Run(c.strategy.String()+" "+c.shape, func(t *testing.T) {
			witness := newWitness(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			argv := must(witness.Argv(shapes.Spec{Shape: c.shape, Size: 4}))(t)
			cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", `echo before; exec "$@"`, "sh"}, argv...)...)
			stdout := must(cmd.StdoutPipe())(t)
			tree := start(t, cmd, c.strategy)
			awaitGrowth(t, witness)

			cancel()
			check(t, stdout.(*os.File).SetReadDeadline(time.Now().Add(patience)))
			if got := string(must(io.ReadAll(stdout))(t)); got != "before\n" {
				t.Errorf("read %q", got)
			}
			if err := tree.Wait(); err == nil || err.Error() != "signal: killed" {
				t.Errorf("Wait returned %v", err)
			}
			if witness.Gone() == c.escapes {
				t.Errorf("gone: %v", witness.Gone())
			}
		})
	}
}

func TestContractWaitAnswersAsExecDoes(t *testing.T) {
	for _, script := range []string{
		"exit 0", "exit 3", "kill -TERM $$", "ulimit -c 0; kill -SEGV $$", "ulimit -c 0; exec /bin/kill -QUIT $$", "kill -KILL $$", "sleep 60 & exit 4",
	} {
		plain := sh(strings.TrimPrefix(script, "sleep 60 &"))
		want := fmt.Sprint(plain.Run())
		cmd := sh(script)
		tree := start(t, cmd, killtree.Auto)
		for range 2 {
			if got := fmt.Sprint(tree.Wait()); got != want || cmd.ProcessState.ExitCode() != plain.ProcessState.ExitCode() {
				t.Errorf("%s: got %s, want %s", script, got, want)
			}
		}
		if cmd.Path != "/bin/sh" || !slices.Equal(cmd.Args, sh(script).Args) || cmd.SysProcAttr != nil || cmd.Env != nil {
			t.Errorf("%s: the command was left changed: %+v", script, cmd)
		}
	}
}

func TestContractCommandGetsWhatItWasGiven(t *testing.T) {
	dir := must(filepath.EvalSymlinks(t.TempDir()))(t)
	extra := must(os.Create(filepath.Join(dir, "extra")))(t)
	defer extra.Close()
	var stdout, stderr strings.Builder
	cmd := sh(`cat; printf '%s|' "$1" "$V" "$(pwd -P)"; echo e >&2; echo x >&4; (echo >&3 || echo >&5) 2>/dev/null && echo stray; :`, "a \xff")
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = strings.NewReader("in|"), &stdout, &stderr, []*os.File{nil, extra}
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "V=\xfe"}
	check(t, start(t, cmd, killtree.Auto).Wait())
	got := stdout.String() + stderr.String() + string(must(os.ReadFile(extra.Name()))(t))
	if want := "in|a \xff|\xfe|" + dir + "|e\nx\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestContractFailureToStartKeepsItsCause(t *testing.T) {
	unrunnable := filepath.Join(t.TempDir(), "data")
	check(t, os.WriteFile(unrunnable, nil, 0o644))
	elsewhere := sh(":")
	elsewhere.Dir = "/no/such/dir"
	inFile := sh(":")
	inFile.Dir = unrunnable
	for _, c := range []struct {
		cmd  *exec.Cmd
		want error
		text string
	}{
		{exec.Command("/no/such/program"), fs.ErrNotExist, "/no/such/program"},
		{exec.Command("no-such-program"), exec.ErrNotFound, "no-such-program"},
		{exec.Command(unrunnable), fs.ErrPermission, unrunnable},
		{elsewhere, fs.ErrNotExist, "chdir /no/such/dir"},
		{inFile, unix.ENOTDIR, "chdir " + unrunnable},
	} {
		if _, err := killtree.Start(c.cmd, killtree.Auto); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.text) {
			t.Errorf("got %v, want %v about %s", err, c.want, c.text)
		}
	}
}

func TestContractOnlyGroupLeavesTheCallersGroup(t *testing.T) {
	self := must(proclist.Find(os.Getpid()))(t)
	for _, strategy := range killtree.Strategies() {
		t.Run(strategy.String(), func(t *testing.T) {
			root := must(proclist.Find(start(t, exec.Command("sleep", "60"), strategy).PID()))(t)
			want := self.Group
			if strategy == killtree.Group {
				want = root.PID
			}
			if root.Group != want || root.Session != self.Session {
				t.Errorf("group %d and session %d, want %d and %d", root.Group, root.Session, want, self.Session)
			}
		})
	}
}

func TestContractOtherChildrenKeepTheirStatus(t *testing.T) {
	other := sh("exit 7")
	check(t, other.Start())
	must(kernel.AwaitExit(other.Process.Pid))(t)
	tree, _ := grow(t, killtree.Auto, shapes.Spec{Shape: "daemon", Size: 3})
	check(t, tree.Close())
	check(t, tree.Close())
	if err := tree.Signal(unix.SIGTERM); !errors.Is(err, os.ErrProcessDone) {
		t.Errorf("Signal after Close returned %v", err)
	}
	if err := other.Wait(); other.ProcessState.ExitCode() != 7 {
		t.Errorf("the other child's Wait returned %v", err)
	}
}

func TestContractTerminateThenKillEndsAPhoenix(t *testing.T) {
	tree, witness := grow(t, killtree.Auto, shapes.Spec{Shape: "phoenix", Size: 4})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := tree.Terminate(ctx); !errors.Is(err, context.DeadlineExceeded) || witness.Gone() {
		t.Fatalf("SIGTERM was enough (%v)", err)
	}
	if check(t, tree.Close()); !witness.Gone() {
		t.Error("a successor lives")
	}
}

func TestContractWalkRemembersWhomItAskedToEnd(t *testing.T) {
	cmd := sh(`(trap "" TERM; exec sh -c 'echo $$; exec sleep 60') & wait`)
	started := pipeFrom(t, cmd)
	tree := start(t, cmd, killtree.Walk)
	deaf := readProcess(t, started())
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-tree.Done(); cancel() }()
	if err := tree.Terminate(ctx); err == nil || kernel.Exited(deaf.ID) {
		t.Fatal("the deaf child did not outlive its parent")
	}
	if check(t, tree.Close()); !kernel.Exited(deaf.ID) {
		t.Error("the orphan was lost")
	}
}

func TestContractLeftovers(t *testing.T) {
	tree, witness := grow(t, killtree.Auto, shapes.Spec{Shape: "daemon", Size: 4, Leak: true})
	want := slices.Sorted(slices.Values(witness.PIDs()[1:]))
	if got := sortedPIDs(must(tree.Leftovers())(t)); !slices.Equal(got, want) {
		t.Errorf("left over: %v, want %v", got, want)
	}

	innocent := start(t, sh(`for i in 1 2 3 4 5 6 7 8; do sleep 60 & kill -KILL $!; done`), killtree.Auto)
	<-innocent.Done()
	if accused := must(innocent.Leftovers())(t); len(accused) > 0 {
		t.Errorf("the dying were taken for leftovers: %v", accused)
	}
}

func TestContractKillByPID(t *testing.T) {
	unharmed := startBystander(t)
	witness := newWitness(t)
	cmd := shapeCommand(t, witness, shapes.Spec{Shape: "own-session", Size: 5})
	check(t, cmd.Start())
	awaitGrowth(t, witness)
	root := must(proclist.Find(cmd.Process.Pid))(t)

	if _, err := killtree.Kill(proclist.ID{PID: root.PID, Start: root.Start - 1}); !errors.Is(err, proclist.ErrGone) {
		t.Errorf("an earlier owner of the pid: got %v", err)
	}
	if preview := must(killtree.Preview(root.ID))(t); len(preview) != 5 || witness.Gone() {
		t.Errorf("the preview has %v", preview)
	}
	if report := must(killtree.Kill(root.ID))(t); len(report.Killed) != 5 || !witness.Gone() {
		t.Errorf("killed %v; gone: %v", report.Killed, witness.Gone())
	}
	if err := cmd.Wait(); err == nil || err.Error() != "signal: killed" {
		t.Errorf("its parent's Wait returned %v", err)
	}
	unharmed()

	// Preview refuses what Kill does, and cannot do harm if it fails to.
	for _, pid := range []int{-1, 0, 1, os.Getpid(), os.Getppid()} {
		if _, err := killtree.Preview(proclist.ID{PID: pid}); err == nil || !strings.Contains(err.Error(), "refusing") {
			t.Errorf("pid %d: got %v", pid, err)
		}
	}
}

func TestContractAutoSaysWhatItFellBackTo(t *testing.T) {
	auto := must(killtree.Auto.Resolve())(t)
	reaperErr := killtree.Reaper.Check()
	if (auto&killtree.Reaper != 0) != (reaperErr == nil) {
		t.Errorf("auto is %v, and of the reaper it is said: %v", auto, reaperErr)
	}
	if reaperErr == nil {
		return
	}
	if _, err := killtree.Start(sh(":"), killtree.Reaper); err == nil || err.Error() != reaperErr.Error() {
		t.Errorf("the reaper, asked for by name, gave %v", err)
	}
	want := portable
	if killtree.Track.Check() == nil {
		want = killtree.Track | killtree.Marker
	}
	if auto&killtree.Cgroup == 0 && auto != want {
		t.Errorf("auto is %v, want %v", auto, want)
	}
}

func TestTreeDiesWithItsOwner(t *testing.T) {
	if inside(t) {
		argv := strings.Split(os.Getenv("ARGV"), "\n")
		cmd := exec.Command(argv[0], argv[1:]...)
		<-start(t, cmd, killtree.Auto).Done()
		return
	}
	witness := newWitness(t)
	argv := must(witness.Argv(shapes.Spec{Shape: "daemon", Size: 5}))(t)
	owner := again(t, "ARGV="+strings.Join(argv, "\n"))
	owner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check(t, owner.Start())
	awaitGrowth(t, witness)
	// The supervisor has left the owner's group by the time that anyone could know.
	eventually(t, "the supervisor has stepped aside", func() bool {
		root := must(proclist.Find(witness.PIDs()[0]))(t)
		return must(proclist.Find(root.Parent))(t).Group != owner.Process.Pid
	})
	check(t, unix.Kill(-owner.Process.Pid, unix.SIGKILL))
	_ = owner.Wait()
	eventually(t, "the tree is gone", witness.Gone)
}

func TestSignalToTheStandInReachesTheCommand(t *testing.T) {
	cmd := sh(`trap 'exit 9' TERM; echo ready; while :; do sleep 1 & wait; done`)
	stdout := must(cmd.StdoutPipe())(t)
	tree := start(t, cmd, killtree.Auto)
	must(bufio.NewReader(stdout).ReadString('\n'))(t)
	check(t, cmd.Process.Signal(unix.SIGTERM))
	if err := tree.Wait(); cmd.ProcessState.ExitCode() != 9 {
		t.Errorf("Wait returned %v", err)
	}
}

func TestPlainWaitWorksOnceNothingIsLeft(t *testing.T) {
	cmd := sh("exit 5")
	start(t, cmd, killtree.Auto)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 5 {
		t.Errorf("cmd.Wait returned %v", err)
	}
}
