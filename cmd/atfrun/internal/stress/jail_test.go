//go:build linux || freebsd || netbsd

package stress

import (
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func newJailedRig(t *testing.T) *rig {
	if runtime.GOOS != "freebsd" {
		t.Skip("only FreeBSD has jails")
	}
	testenv.Root(t)
	r := newRig(t, nil)
	r.jailed = true
	t.Cleanup(func() { r.removeJails(r.jails()) })
	return r
}

func (r *rig) output(name string, args ...string) []string {
	r.Helper()
	output, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v: %s", name, err, output)
	}
	return strings.Fields(string(output))
}

// jailPrefix is how kyua's name for a jail of this suite starts.
func (r *rig) jailPrefix() string {
	return "kyua" + regexp.MustCompile(`\W`).ReplaceAllString(r.path("t"), "_") + "_"
}

// jails returns the names of the suite's jails, and of those inside them.
func (r *rig) jails() []string {
	return slices.DeleteFunc(r.output("/usr/sbin/jls", "name"), func(name string) bool { return !strings.HasPrefix(name, r.jailPrefix()) })
}

func (r *rig) removeJails(names []string) {
	for _, name := range slices.Backward(names) {
		r.output("/usr/sbin/jail", "-R", name)
	}
}

func (r *rig) wantNoJail() {
	r.Helper()
	if left := r.jails(); len(left) > 0 {
		r.Errorf("jails are left: %v", left)
		r.removeJails(left)
	}
}

func TestNothingSurvivesInJails(t *testing.T) {
	r := newJailedRig(t)
	names := slices.Concat(casesOf("leak", shapes()...), innocents, []string{"inner.0"})
	r.declare(0, names...)
	r.exits(0, r.test("-j", "4"))
	r.wantNothingLeft()
	r.wantRightResults(len(names))

	// A jail holds even what the strategy loses.
	r.exits(0, r.test("--strategy", "group", "t:leak.daemon.0"))
	r.eventually("the daemon has died with its jail", func() bool { return len(r.survivors()) == 0 })
	r.wantNothingLeft()
}

// supervisorsOf returns the children of a runner.
func (r *rig) supervisorsOf(runner int) (pids []int) {
	for pair := range slices.Chunk(r.output("/bin/ps", "-ax", "-o", "pid=", "-o", "ppid="), 2) {
		if pid, err := strconv.Atoi(pair[0]); err == nil && pair[1] == strconv.Itoa(runner) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (r *rig) signalAll(signal unix.Signal, pids ...int) {
	for _, pid := range pids {
		r.must(unix.Kill(pid, signal))
	}
}

// hangInJails starts a run that has two jails, and a third inside one of those.
func (r *rig) hangInJails() *exec.Cmd {
	before := len(r.jails())
	cmd := r.hangAll([]string{"hang.daemon-no-env.0", "hang.inner.0"})
	if jails := r.jails(); len(jails) != before+3 {
		r.Fatalf("the jails are %v", jails)
	}
	return cmd
}

func TestNoJailOutlivesItsRunner(t *testing.T) {
	for name, end := range map[string]func(*rig, *exec.Cmd){
		"an interrupt": func(r *rig, cmd *exec.Cmd) {
			r.signalAll(unix.SIGTERM, cmd.Process.Pid)
			r.exits(-1, cmd)
		},
		"SIGKILL": func(r *rig, cmd *exec.Cmd) {
			r.signalAll(unix.SIGKILL, cmd.Process.Pid)
			r.exits(-1, cmd)
			r.eventually("the supervisors have done their work", func() bool { return len(r.survivors()) == 0 })
		},
		"dead supervisors": func(r *rig, cmd *exec.Cmd) {
			// Stopped, the runner cannot reap one and let its pid go to another.
			r.signalAll(unix.SIGSTOP, cmd.Process.Pid)
			r.signalAll(unix.SIGKILL, r.supervisorsOf(cmd.Process.Pid)...)
			r.signalAll(unix.SIGCONT, cmd.Process.Pid)
			r.exits(1, cmd)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newJailedRig(t)
			end(r, r.hangInJails())
			r.wantNothingLeft()
		})
	}
}

func TestRunnersDeathWhileAJailIsBeingMade(t *testing.T) {
	for _, moment := range []string{"exec.prestart", "exec.poststart"} {
		t.Run(moment, func(t *testing.T) {
			r := newJailedRig(t)
			r.must(os.WriteFile(r.path("Kyuafile"), []byte(`syntax(2) test_suite('s')
				atf_test_program{name='t', execenv_jail_params='"`+moment+`=: >$MARKS/making; sleep 60"'}`), 0o644))
			r.declare(0, "pass.0")
			cmd := r.test()
			r.must(cmd.Start())
			r.Cleanup(func() { _ = cmd.Process.Kill() })
			r.eventually("jail(8) is at work", func() bool { return r.grown("making") })
			r.signalAll(unix.SIGKILL, cmd.Process.Pid)
			r.exits(-1, cmd)
			r.eventually("the supervisors have done their work", func() bool { return len(r.survivors()) == 0 })
			r.wantNothingLeft()
		})
	}
}

func TestNextRunRemovesADeadRunsJailsAndNoOthers(t *testing.T) {
	r := newJailedRig(t)
	// The stranger has the name that kyua gives a case, and the live run has the same cases.
	r.output("/usr/sbin/jail", "-c", "name="+r.jailPrefix()+"hang_inner_0", "persist")
	live := r.hangInJails()
	others := r.jails()
	r.must(os.Remove(r.path("marks/hang.daemon-no-env.0")), os.Remove(r.path("marks/hang.inner.0")))

	dead := r.hangInJails()
	r.signalAll(unix.SIGSTOP, dead.Process.Pid)
	r.signalAll(unix.SIGKILL, append(r.supervisorsOf(dead.Process.Pid), dead.Process.Pid)...)
	r.exits(-1, dead)
	if jails := r.jails(); len(jails) != len(others)+3 {
		r.Fatalf("the dead run's jails did not stay, so this proves nothing: %v", jails)
	}

	r.declare(0, "pass.0")
	r.exits(0, r.test())
	if jails := r.jails(); !slices.Equal(jails, others) {
		r.Errorf("the jails are %v, want %v", jails, others)
	}
	r.signalAll(unix.SIGTERM, live.Process.Pid)
	r.exits(-1, live)
	r.removeJails(others[:1])
	r.eventually("the dead run's trees have died with their jails", func() bool { return len(r.survivors()) == 0 })
	r.wantNothingLeft()
}

func TestUnprivilegedCaseRunsInItsJail(t *testing.T) {
	r := newJailedRig(t)
	r.must(os.WriteFile(r.path("Kyuafile"), []byte(`syntax(2) test_suite('s')
		plain_test_program{name='t_who', execenv='jail', required_user='unprivileged'}`), 0o644),
		os.WriteFile(r.path("t_who"), []byte(`#!/bin/sh
		[ "$(id -un) $(/sbin/sysctl -n security.jail.jailed)" = 'nobody 1' ] && : >file && : >"$MARKS/who"`), 0o755),
		os.WriteFile(r.path("conf"), []byte("syntax(2) unprivileged_user = 'nobody'"), 0o644))
	cmd := r.test()
	cmd.Args[slices.Index(cmd.Args, "none")] = "conf"
	if r.exits(0, cmd); !r.grown("who") {
		r.Errorf("the case did not run:\n%s", r.log())
	}
	r.wantNothingLeft()
}
