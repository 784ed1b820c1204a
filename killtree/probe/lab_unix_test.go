//go:build unix

package probe

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/atfrun/atfrun/proclist"
)

func inLab(t *testing.T, trial func(*lab) outcome) outcome {
	t.Helper()
	var th thawer
	defer th.stop()
	o := observe(t.Context(), &th, trial, 0)
	if o.err != nil {
		t.Fatal(o.err)
	}
	return o.outcome
}

func TestDefaultActionIsTheKernels(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("reads the handlers from /proc")
	}
	inLab(t, func(l *lab) outcome {
		handled := func(p plan) bool {
			status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", l.start(p).PID))
			l.fail(err)
			_, rest, _ := strings.Cut(string(status), "SigCgt:\t")
			line, _, _ := strings.Cut(rest, "\n")
			mask, err := strconv.ParseUint(line[max(0, len(line)-16):], 16, 64)
			l.fail(err)
			return mask&(1<<(syscall.SIGTERM-1)) != 0
		}
		if !handled(plan{Name: "plain"}) {
			t.Error("Go no longer handles SIGTERM by itself")
		}
		if handled(plan{Name: "default", Default: sigTerm}) {
			t.Error("the fixture still handles SIGTERM")
		}
		return ""
	})
}

func TestSendRefusesWildTargets(t *testing.T) {
	for _, target := range []int{-1, 0, 1} {
		if err := send(target, sigNull); err == nil || !strings.Contains(err.Error(), "refusing") {
			t.Errorf("send(%d) = %v", target, err)
		}
	}
}

const victimVariable = "ATFRUN_TEST_PROBE_VICTIM"

// freezeAndWait is a probe that is killed in the middle of a trial. Its fixture
// leads a session, so the kernel will not thaw it as an orphan.
func freezeAndWait(l *lab) outcome {
	p := l.start(plan{Name: "target", Place: ownSession})
	if l.freeze(p); l.ok() {
		fmt.Println(p.PID, p.Start, l.thawer.cmd.Process.Pid)
		_, _ = io.Copy(io.Discard, os.Stdin)
	}
	return ""
}

func TestKilledProbeLeavesNothingStopped(t *testing.T) {
	if os.Getenv(victimVariable) != "" {
		inLab(t, freezeAndWait)
		return
	}
	inLab(t, func(l *lab) outcome {
		unthawed := killVictim(t, l, true)
		if !l.stays(unthawed, stopped) {
			t.Error("the fixture thawed without a thawer, so this test shows nothing")
		}
		thaw(unthawed.ID)
		l.mustReach(unthawed, dead)

		l.mustReach(killVictim(t, l, false), dead)
		return ""
	})
}

// killVictim returns the fixture that the victim had frozen.
func killVictim(t *testing.T, l *lab, thawerFirst bool) *process {
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), victimVariable+"=1")
	if _, err := victim.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	out, err := victim.StdoutPipe()
	if err == nil {
		err = victim.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = victim.Process.Kill()
		_ = victim.Wait()
	}()

	target := &process{name: "target"}
	var thawerPID int
	line, _ := bufio.NewReader(out).ReadString('\n')
	if _, err := fmt.Sscan(line, &target.PID, &target.Start, &thawerPID); err != nil {
		t.Fatalf("the victim said %q", line)
	}
	// This test's own thawer acts only when the test ends, even if by SIGKILL.
	l.ensureThaw(target)
	if thawerFirst && l.ok() {
		// The victim is an unreaped child of this test, so its children are ours to kill.
		found, err := proclist.Find(thawerPID)
		if err != nil || found.Parent != victim.Process.Pid {
			t.Fatalf("%+v, %v: want the victim's thawer", found, err)
		}
		l.fail(send(found.PID, sigKill))
		l.mustReach(&process{ID: found.ID, name: "thawer"}, dead)
	}
	return target
}
