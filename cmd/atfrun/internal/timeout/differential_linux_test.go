package timeout

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/internal/sigaction"
	"github.com/atfrun/atfrun/proclist"
)

// SIGALRM is the limit to both programs, so a scenario need not race a clock.
const limit = unix.SIGALRM

// Scripts for sh -c. Each copies stdin once it is ready.
const (
	deaf    = `trap "" HUP INT QUIT TERM USR1 ALRM; exec cat`
	polite  = `trap "exit 7" HUP INT QUIT TERM; exec 3<&0; cat <&3 & wait`
	stopped = `exec 3<&0; (until grep -q "State:.T" /proc/$$/status; do :; done; exec cat <&3) & kill -STOP $$`
	// parent outlasts a signal, and tells what that did to its child.
	parent = `trap "" TERM USR1; env --default-signal cat; echo "child $?"`
	// escaping is the same with a child in another group.
	escaping = `trap "" TERM; env --default-signal setsid cat; echo "child $?"`
)

func command(line string, more ...string) scenario {
	return scenario{args: append(strings.Fields(line), more...)}
}

func (s scenario) sent(signals ...syscall.Signal) scenario {
	s.send = signals
	return s
}

func (s scenario) under(env ...string) scenario {
	s.env = env
	return s
}

func (s scenario) inOwnWords() scenario {
	s.ownWords = true
	return s
}

func everySignal() (all []syscall.Signal) {
	for sig := syscall.Signal(1); sig <= lastRealTime; sig++ {
		if signalName(sig) != "" {
			all = append(all, sig)
		}
	}
	return all
}

func isFatal(sig syscall.Signal) bool {
	return sig == unix.SIGKILL || slices.Contains(sigaction.Fatal(), sig)
}

func commandLines() (all []scenario) {
	for _, line := range []string{
		"", "1", "--", "-- 1", "-x 1 true", "-k", "-s", "--kill", "--nope 1 true", "--v 1 true", "--ver 1 true", "--=1 1 true", "-1 true", "- true",
		"--foreground=1 1 true", "-k x 1 true", "-k -1 1 true", "--kill-after= 1 true", "-s NOPE --help", "-x --version",
		"--help", "--h", "--version", "--vers", "--help -x", "-v --version 1 false",
		"-- 60 true", "-v -- 60 true", "60 -- true", "60 -v true", "-- -- 60 true",
	} {
		all = append(all, command(line).inOwnWords())
	}
	for _, options := range []string{
		"-v -s HUP", "-vsHUP", "-vs HUP", "--verbose --signal=HUP", "--verb --s HUP", "-v --sig=1", "-v -s INT -s HUP", "-vv --",
		"--preserve-status", "--p", "--foreground", "--f --pre", "-k60", "-k 60", "--kill-after=1m", "--k 60", "-k 0", "-vk60 -sINT",
	} {
		all = append(all, command(options+" 60 cat").sent(limit))
	}
	for _, duration := range []string{
		"0", "0s", "0.0d", "-0", "60", "60s", "1m", "1.5h", ".5d", "60.", "+60", " 60", "6e1", "1e400", "0x3c", "+0x3c", "0x1p6", "0x1d", "0X1Fm",
		"inf", "INFINITY", "infd", "99999999999999999999d",
		"", ".", "s", "60 ", "60S", "60ms", "60ss", "1m30s", "1,5", "1_0", "1e", "0x", "nan", "-1", "-inf", "1w",
	} {
		all = append(all, command("--", duration, "echo", "ran").inOwnWords())
	}
	for _, name := range []string{
		"65", "32", "33", "127", "193", "255", "384", "+1", " 1", "-1", "1x", "99999999999999999999", "", "SIG", "SIG143", "SIGSIGTERM", "UNUSED",
		"RTMIN+31", "RTMIN-1", "RTMAX+1",
	} {
		all = append(all, command("-s", name, "60", "true").inOwnWords())
	}
	return append(all, command("60 printf [%s]", "", "a b", "--", "-v", "caf\xe9"))
}

func firstSignals() (all []scenario) {
	for _, sig := range everySignal() {
		if isFatal(sig) {
			all = append(all, command("-v --preserve-status -s "+signalName(sig)+" 60 cat").sent(limit),
				command(fmt.Sprintf("-v --foreground -s %d 60 cat", sig)).sent(limit))
		} else {
			all = append(all, command("-v --foreground -k .01 -s "+signalName(sig)+" 60 cat").sent(limit))
		}
	}
	for _, name := range strings.Fields("term sigterm SigHup SIG15 01 129 143 257 271 IOT IO RTMIN1 RTMIN-0 RTMIN+30 RTMAX+0 sigrtmax-2") {
		all = append(all, command("-v --preserve-status -s "+name+" 60 cat").sent(limit))
	}
	for _, name := range strings.Fields("0 EXIT 128 256 CLD CONT WINCH URG TSTP TTIN") {
		all = append(all, command("-k .01 -s "+name+" 60 cat").sent(limit))
	}
	return all
}

func limits() (all []scenario) {
	for _, mode := range []string{"", "--foreground", "--preserve-status", "--foreground --preserve-status"} {
		all = append(all,
			command(mode+" 60 sh -c", polite).sent(limit),
			command(mode+" -k 60 60 cat").sent(limit),
			command(mode+" -v -k .01 60 sh -c", deaf).sent(limit),
			command(mode+" -v -k .01 -s USR1 60 sh -c", deaf).sent(limit),
			command(mode+" -v -k .01 60 sh -c", deaf).sent(unix.SIGHUP),
			command(mode+" -k .01 60 sh -c", escaping).sent(limit),
			command(mode+" -s KILL .01 cat"),
			command(mode+" -s USR1 60 cat").sent(unix.SIGUSR1),
		)
		for _, sig := range []syscall.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM} {
			all = append(all, command(mode+" 60 sh -c", polite).sent(sig))
		}
	}
	return append(all,
		command(".01 cat"), command("1e-9 cat"), command("0.0002m cat"), command("0.000003h cat"), command("0.0000001d cat"),
		command("0 cat").sent(limit), command("inf cat").sent(unix.SIGTERM),
		command("60 sh -c", parent).sent(limit), command("60 sh -c", parent).sent(unix.SIGTERM), command("-s USR1 60 sh -c", parent).sent(limit),
		command("--foreground -k .01 60 sh -c", parent).sent(limit),
		command("--preserve-status 60 sh -c", stopped).sent(limit),
		command("60 sh -c", `trap "" TTIN; kill -TTIN 0; exec cat`).sent(limit),
	)
}

// received has every signal sent to the program, but for those that are named.
func received(except ...syscall.Signal) (all []scenario) {
	for _, sig := range everySignal() {
		switch {
		case slices.Contains(except, sig):
		case isFatal(sig):
			all = append(all, command("60 cat").sent(sig))
		case sig == unix.SIGSTOP || sig == unix.SIGTSTP:
			all = append(all, command("60 cat").sent(sig, unix.SIGCONT, limit))
		default:
			all = append(all, command("60 cat").sent(sig, limit))
		}
	}
	for _, sig := range []syscall.Signal{unix.SIGPIPE, unix.SIGUSR1, unix.SIGABRT, unix.SIGXCPU, lastRealTime} {
		all = append(all, command("60 cat").under("--ignore-signal="+signalName(sig)).sent(sig, limit))
	}
	return append(all, command("60 cat").under("--block-signal=XCPU").sent(unix.SIGXCPU, limit))
}

func statuses() (all []scenario) {
	for _, code := range []int{0, 1, 2, 123, 124, 125, 126, 127, 128, 137, 143, 255} {
		all = append(all, command("60 sh -c", fmt.Sprint("exit ", code)))
	}
	for _, sig := range everySignal() {
		if isFatal(sig) {
			all = append(all, command("60 sh -c", fmt.Sprintf("kill -%d $$", sig)))
		}
	}
	return append(all, command("60 sh -c", "kill -PIPE $$; echo alive; exec env --default-signal sh -c 'kill -PIPE $$'").under("--ignore-signal=PIPE"))
}

func paths() (all []scenario) {
	for _, path := range []string{
		".", "", ":", ":good", "good:", "empty:", "empty::good", "./", "good", "good/", "./good", "good:other", "other:good", "empty", "missing:good",
		"denied", "denied:good", "denied:empty", "empty:denied", "folder", "folder:good", "greet", "greet:good", "greet:empty", "locked", "locked:good",
		"loop", "loop:good", "bare", "bare:good", "denied:bare", "blank:good", "orphaned", "orphaned:good", "denied:orphaned",
	} {
		all = append(all, command("60 greet word").under("PATH="+path))
	}
	for _, name := range []string{
		"", ".", "/", "./greet", "good/greet", "good//greet", "good", "good/", "greet/", "./missing", "denied/greet", "bare/greet", "orphaned/greet",
		"./loop", strings.Repeat("n", 300),
	} {
		all = append(all, command("60", name, "word"))
	}
	return append(all, command("60 greet").under("-u", "PATH"), command("60 echo found").under("-u", "PATH"), command("60 sh -c", `echo "$0"`))
}

// inherited has the command print the signals that it ignores and blocks.
func inherited() (all []scenario) {
	show := command("60 sed -n /^Sig[IB]/p /proc/self/status")
	for _, name := range strings.Fields("HUP INT QUIT USR1 USR2 PIPE ALRM TERM CONT TSTP TTIN TTOU RTMIN") {
		all = append(all, show.under("--ignore-signal="+name))
	}
	for _, name := range strings.Fields("USR1 USR2 PIPE CONT TSTP TTIN TTOU ALRM XCPU XFSZ VTALRM WINCH POLL PWR RTMIN+1 RTMAX") {
		all = append(all, show.under("--block-signal="+name))
	}
	// These are looked for only if the parent ignores them too.
	for _, name := range strings.Fields("XCPU XFSZ VTALRM POLL PWR RTMIN RTMIN+1 RTMAX") {
		all = append(all, show.under("--ignore-signal="+name, "sh", "-c", `"$@"; exit`, "sh"))
	}
	// The parent may ignore them for itself alone.
	for _, name := range strings.Fields("ABRT SEGV XCPU XFSZ PROF WINCH PWR RTMIN RTMAX PIPE,XFSZ") {
		all = append(all, show.under("--ignore-signal="+name, "sh", "-c", `env --default-signal "$@"; exit`, "sh"))
	}
	return append(all, show, show.under("--ignore-signal=INT,QUIT,PIPE", "--block-signal=USR1,PIPE,RTMAX"))
}

// outlivesTheProgram is true for a signal that atfrun does not catch. The supervisor then
// ends the tree a moment after it.
func outlivesTheProgram(s scenario) bool {
	caught := append(sigaction.Faults(), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGPIPE)
	return len(s.send) > 0 && !slices.Contains(s.send, limit) && !slices.Contains(caught, s.send[0])
}

func (r rig) compare(t *testing.T, s scenario) {
	t.Helper()
	want, _ := s.run(t, r.dir, r.gnu)
	got, isLeft := s.run(t, r.dir, r.ours)
	if want.stderr = strings.ReplaceAll(want.stderr, r.gnu, "timeout"); got != want {
		t.Errorf("atfrun: %q\nGNU:    %q", got, want)
	}
	if isLeft && !outlivesTheProgram(s) {
		t.Error("a process was left")
	}
}

// withPaths adds the scenarios that depend on the user, which are all that -short leaves.
func withPaths(others ...[]scenario) []scenario {
	if testing.Short() {
		return paths()
	}
	return append(slices.Concat(others...), paths()...)
}

func TestTimeoutIsGNUs(t *testing.T) {
	each(t, withPaths(commandLines(), firstSignals(), limits(), received(), statuses(), inherited(), []scenario{
		command("60 cat").under("--ignore-signal=HUP").sent(unix.SIGHUP),
		command("--preserve-status -s USR2 60 cat").under("--ignore-signal=USR2").sent(limit),
		command("60 sed -n /^Sig[IB]/p /proc/self/status").under("--ignore-signal=CHLD", "--block-signal=CHLD"),
	}), newRig(t).compare)
}

func TestExecEndsAsGNUTimeoutDoes(t *testing.T) {
	r := newRig(t)
	// exec stays in its caller's job, so it must stop with that.
	all := withPaths(received(unix.SIGTTIN, unix.SIGTTOU), statuses())
	each(t, all, func(t *testing.T, s scenario) {
		want, _ := s.run(t, r.dir, r.gnu)
		got, isLeft := s.run(t, r.dir, r.exec...)
		if got.ending != want.ending || got.stdout != want.stdout || (got.stderr == "") != (want.stderr == "") || isLeft && !outlivesTheProgram(s) {
			t.Errorf("atfrun: %q, with a process left: %v\nGNU:    %q", got, isLeft, want)
		}
	})
}

func TestExecIgnoresAndBlocksWhatItsCallerDoes(t *testing.T) {
	r := newRig(t)
	each(t, inherited(), func(t *testing.T, s scenario) {
		got, _ := s.run(t, r.dir, r.exec...)
		s.args = s.args[1:]
		if want, _ := s.run(t, r.dir); got != want {
			t.Errorf("under exec: %q\nby itself:  %q", got, want)
		}
	})
}

func TestTheCallerIsNotSignalled(t *testing.T) {
	r := newRig(t)
	for _, program := range []string{r.gnu, r.ours} {
		if got, _ := command("-c", `"$0" .01 cat; echo $?`, program).run(t, r.dir, "sh"); got.stdout != "124\n" {
			t.Errorf("%s: %q", program, got)
		}
	}
}

func TestNothingIsLeft(t *testing.T) {
	r := newRig(t)
	// The script goes on only once its daemon has left the group.
	const daemon = `exec 3<&0 4>&1; ready=$(setsid sh -c 'exec 5>&1 >&4; exec 5>&-; exec sed -n "" <&3' &)`
	each(t, []scenario{
		command("60 sh -c", daemon),
		command("60 sh -c", daemon+"; echo; exec sed -n ''").sent(limit),
		command("-s KILL 60 sh -c", daemon+"; echo; exec sed -n ''").sent(limit),
		command("--foreground 60 sh -c", daemon+"; echo; exec sed -n ''").sent(unix.SIGTERM),
		command("60 sh -c", daemon+"; echo; exec sed -n ''").sent(unix.SIGUSR2),
	}, func(t *testing.T, s scenario) {
		if _, isLeft := s.run(t, r.dir, r.gnu); !isLeft {
			t.Error("GNU timeout left nothing either")
		}
		r.compare(t, s)
	})
}

// The supervisor is in the command's group for a moment after the start.
func TestACommandMaySignalItsGroupAtOnce(t *testing.T) {
	r := newRig(t)
	for name, want := range map[string]string{"TERM": "signal: terminated", "QUIT": "signal: quit", "HUP": "signal: hangup"} {
		if got, _ := command("60 sh -c", "kill -"+name+" 0; exec cat").run(t, r.dir, r.ours); got != (result{ending: want}) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// A shell leaves its loop at Ctrl-C only if the program dies of that.
func TestAnInterruptWhileTheSupervisorStarts(t *testing.T) {
	r := newRig(t)
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		t.Skip("the kernel does not list a thread's children")
	}
	for _, program := range slices.Repeat([][]string{r.exec, {r.ours}}, 5) {
		cmd := exec.Command("env", slices.Concat([]string{"--default-signal"}, program, []string{"60", "sleep", "60"})...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		check(t, cmd.Start())
		awaitSupervisor(cmd.Process.Pid)
		check(t, unix.Kill(-cmd.Process.Pid, unix.SIGINT))
		if _ = cmd.Wait(); cmd.ProcessState.String() != "signal: interrupt" {
			t.Errorf("%v: %v", program, cmd.ProcessState)
		}
	}
}

// awaitSupervisor returns as soon as the process has one, or has ended.
func awaitSupervisor(pid int) {
	for p, err := proclist.Find(pid); err == nil && p.State != proclist.Zombie; p, err = proclist.Find(pid) {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
		for _, list := range lists {
			children, _ := os.ReadFile(list)
			for child := range strings.FieldsSeq(string(children)) {
				if argv, _ := os.ReadFile("/proc/" + child + "/cmdline"); bytes.HasPrefix(argv, []byte("killtree")) {
					return
				}
			}
		}
	}
}

// These are differences that docs/running.md lists.
func TestDifferences(t *testing.T) {
	r := newRig(t)
	for _, d := range []struct {
		scenario
		want string
	}{
		{command("-f -p 60 cat").sent(limit), "exit status 143"},
		{command("60 binary/greet"), "exit status 126"},
		{command("60 grep -q SigIgn:.0*$ /proc/self/status").under("--ignore-signal=SEGV,XCPU"), "exit status 0"},
		{command("60 grep -q SigIgn:.0*$ /proc/self/status").under("--ignore-signal=ABRT,PROF,WINCH", "sh", "-c", `"$@"; exit`, "sh"), "exit status 0"},
		{command("60 grep -q SigBlk:.0*$ /proc/self/status").under("--block-signal=TERM"), "exit status 0"},
		{command("-k .01 -s ALRM 60 sh -c", deaf).sent(limit), "signal: killed"},
	} {
		if got, _ := d.run(t, r.dir, r.ours); got.ending != d.want {
			t.Errorf("%v: got %q, want %s", d.scenario, got, d.want)
		}
	}
}
