//go:build unix

package library

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/testdata/testenv"
)

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func startOnPty(t *testing.T, options killtree.Options, cmd *exec.Cmd) (*killtree.Tree, *bufio.Reader) {
	master, slave, err := testenv.OpenPty()
	if errors.Is(err, testenv.ErrNoPty) {
		t.Skip(err)
	}
	check(t, err)
	defer slave.Close()
	t.Cleanup(func() { master.Close() })
	cmd.Stdout, cmd.Stderr = slave, slave
	tree, err := options.Start(cmd, killtree.Auto)
	check(t, err)
	t.Cleanup(func() { _ = tree.Close() })
	return tree, bufio.NewReader(master)
}

func TestKillOnExitKeepsWhatIsUnreadInAPty(t *testing.T) {
	needsFullGuarantee(t)
	cmd, _ := command(t, "leave")
	tree, screen := startOnPty(t, killtree.Options{KillOnExit: true}, cmd)
	check(t, tree.Wait())
	output, _ := io.ReadAll(screen) // on Linux it ends with EIO
	if alive(daemonIn(t, string(output))) {
		t.Error("the daemon is alive")
	}
}

func TestKillOnExitEndsTheReadOfAPty(t *testing.T) {
	needsFullGuarantee(t)
	for _, c := range []struct {
		killOnExit bool
		attr       *syscall.SysProcAttr
		want       error
	}{
		{false, nil, context.Canceled},
		{true, nil, nil},
		{true, &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 1}, nil},
	} {
		cmd, cancel := command(t, "leave")
		stdin, err := cmd.StdinPipe()
		check(t, err)
		cmd.SysProcAttr = c.attr
		tree, screen := startOnPty(t, killtree.Options{KillOnExit: c.killOnExit}, cmd)
		line, _ := screen.ReadString('\n')
		daemon := daemonIn(t, line)
		stdin.Close() // only now, as FreeBSD drops what is unread when a session's leader exits
		if !c.killOnExit {
			if <-tree.Done(); !alive(daemon) {
				t.Fatal("nothing holds the pty")
			}
			cancel() // as the deadline would, in the end
		}
		_, _ = io.Copy(io.Discard, screen) // on Linux it ends with EIO
		if err := tree.Wait(); !errors.Is(err, c.want) || alive(daemon) {
			t.Errorf("%+v: got %v; the daemon is alive: %v", c, err, alive(daemon))
		}
	}
}

func TestGraceSendsSIGTERMWhereACancelOfOnesOwnIsReplaced(t *testing.T) {
	cmd, cancel := command(t, "stay")
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	tree := start(t, killtree.Options{}, cmd)
	cancel()
	if rest := tree.rest(t); rest != "" {
		t.Fatalf("without Grace: %q", rest)
	}

	var report killtree.Report
	cmd, cancel = command(t, "stay")
	tree = start(t, killtree.Options{Grace: time.Hour, OnEnd: func(r killtree.Report) { report = r }}, cmd)
	cancel()
	if rest, err := tree.rest(t), tree.Wait(); rest != "tidied up\n" || !errors.Is(err, context.Canceled) {
		t.Errorf("got %q, %v", rest, err)
	}
	wantKilled(t, report, map[int][]string{tree.PID(): {"stay"}, tree.daemon.PID: {"daemon"}})
}

func TestGraceEndsInSIGKILL(t *testing.T) {
	var report killtree.Report
	cmd, cancel := command(t, "stay", "stubborn")
	tree := start(t, killtree.Options{Grace: 100 * time.Millisecond, OnEnd: func(r killtree.Report) { report = r }}, cmd)
	cancel()
	tree.rest(t)
	wantKilled(t, report, map[int][]string{tree.PID(): {"stay", "stubborn"}, tree.daemon.PID: {"daemon", "stubborn"}})
}

// Each tree is held in its grace period by a daemon that refuses to end, until Kill.
func TestTheFirstOfExitAndCancellationDecidesTheError(t *testing.T) {
	needsFullGuarantee(t)
	for role, want := range map[string]error{"leave": nil, "stay": context.Canceled} {
		cmd, cancel := command(t, role, "stubborn")
		cmd.WaitDelay = time.Nanosecond // it must not cut the grace period short
		tree := start(t, killtree.Options{Grace: time.Hour, KillOnExit: true}, cmd)
		if role == "stay" {
			cancel()
		}
		for line := ""; line != "refused\n"; {
			var err error
			line, err = tree.stdout.ReadString('\n')
			check(t, err)
		}
		<-tree.Done()
		if cancel(); !alive(tree.daemon) {
			t.Errorf("%s: the daemon got no grace", role)
		}
		_, err := tree.Kill()
		check(t, err)
		if err := tree.Wait(); !errors.Is(err, want) || alive(tree.daemon) {
			t.Errorf("%s: got %v, want %v; the daemon is alive: %v", role, err, want, alive(tree.daemon))
		}
	}
}

func TestStrictNamesInitWhereADaemonWouldSurvive(t *testing.T) {
	t.Setenv("KILLTREE_DISABLE", "cgroup,lineage") // as it is for most users of Linux but root
	cmd, _ := command(t, "host", "lax")
	output := toFile(t, &cmd.Stdout)
	if check(t, cmd.Run()); !alive(daemonIn(t, output())) {
		t.Fatal("no daemon escaped")
	}

	cmd, _ = command(t, "host", "strict")
	stdout, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || len(stdout) > 0 || !strings.Contains(string(exit.Stderr), "call killtree.Init") {
		t.Errorf("got %q, %v", stdout, err)
	}
}
