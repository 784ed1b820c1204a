//go:build unix

package probe

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
)

// everywhere holds what POSIX requires, onLinux what a C program showed there, and
// the last two what those kernels' sources say.
var (
	everywhere = map[string]string{
		"TERM,RTMIN/default/running":          "dies",
		"TERM,RTMIN,SEGV,URG/handler/running": "handler runs",
		"TERM,SEGV,TSTP/ignored/running":      "discarded",
		"TERM,RTMAX/blocked/running,stopped":  "dies after unblocking",
		"TERM/handler/stopped":                "handler runs after SIGCONT",
		"TSTP,STOP/default/running":           "stops",
		"TSTP/blocked/running":                "stops after unblocking",
		"CONT/default,ignored/stopped":        "continues",
		"CONT/handler/stopped":                "continues, handler runs",
		"CHLD/default/running":                "discarded",
		"CHLD/handler/vfork":                  "handler runs after vfork",
		"KILL/default/stopped":                "dies",
		"TERM/all/zombie":                     "no effect",
		"KILL,STOP/handler,ignored,blocked":   cannotExist,
	}
	onLinux = map[string]string{
		"TERM/default/stopped":         "dies after SIGCONT",
		"TERM,KILL/default/vfork":      "dies",
		"STOP/default/vfork":           "stops after vfork",
		"TERM/ignored/stopped,vfork":   "discarded",
		"TSTP/handler,blocked/stopped": "discarded after SIGCONT",
		"CHLD/blocked/vfork":           "discarded after unblocking",
		"CONT/blocked/stopped":         "continues, discarded after unblocking",
	}
	onNetBSD = map[string]string{
		"TERM/default/stopped": "dies after SIGCONT",
		"KILL/default/vfork":   "dies after vfork",
		"STOP/default/vfork":   "stops after vfork",
		"CHLD/blocked/vfork":   "discarded",
	}
	onFreeBSD = map[string]string{
		"TERM/default/stopped": "dies after SIGCONT",
		"KILL/default/vfork":   "dies after vfork",
		"STOP/default/vfork":   "stops",
		"TSTP/blocked/stopped": "discarded after SIGCONT",
	}
)

func runCells(t *testing.T, name string) *Report {
	t.Helper()
	report, err := Run(t.Context(), Options{Names: []string{name}, Trials: 1})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestCells(t *testing.T) {
	tables := []map[string]string{everywhere}
	if canForkBare {
		tables = append(tables, map[string]map[string]string{"linux": onLinux, "netbsd": onNetBSD, "freebsd": onFreeBSD}[runtime.GOOS])
	}
	var th thawer
	for _, table := range tables {
		for name, want := range table {
			experiments, err := choose([]string{name}, new(coreDumps))
			if err != nil {
				t.Fatal(err)
			}
			for _, e := range experiments {
				if r := e.run(t.Context(), &th, Options{Trials: 1}); r.Answer != want && (canForkBare || r.Answer != cannotRun) {
					t.Errorf("want %q:\n%s", want, describe(r))
				}
			}
		}
	}
	th.stop()
	wantNoChildren(t)
}

func TestEveryCellReachesAnAnswer(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the whole matrix")
	}
	for _, r := range runCells(t, wholeMatrix).Probes {
		if c, _ := cellNamed(r.Name); (r.Status == Answered) != (c.check() == nil) {
			t.Error(describe(r))
		}
	}
	wantNoChildren(t)
}

func needBare(t *testing.T) {
	if !canForkBare {
		t.Skip("this system has no bare targets")
	}
}

// These are the targets of macOS.
func TestGoTargetsAgreeWithBareOnes(t *testing.T) {
	needBare(t)
	for _, c := range []cell{
		{sigTerm, byDefault, whileStopped}, {sigTerm, handled, whileStopped}, {sigKill, byDefault, asZombie},
		{"SIGUSR1", byDefault, whileRunning}, {"SIGSEGV", ignored, whileRunning}, {"SIGQUIT", byDefault, whileRunning},
		{"SIGTSTP", byDefault, whileRunning}, {sigCont, handled, whileStopped},
	} {
		send := c.experiment(new(coreDumps)).trial
		bare, inGo := inLab(t, send), inLab(t, func(l *lab) outcome {
			l.goTargets = true
			return send(l)
		})
		if bare != inGo {
			t.Errorf("%s: a bare target %s, and one in Go %s", c.name(), bare, inGo)
		}
	}
}

func TestTheKernelShowsTheTargetsDisposition(t *testing.T) {
	if needBare(t); runtime.GOOS != "linux" {
		t.Skip("reads the dispositions from /proc")
	}
	for d, set := range map[disposition]string{byDefault: "", handled: "SigCgt", ignored: "SigIgn", blocked: "SigBlk"} {
		inLab(t, func(l *lab) outcome {
			target := l.startTarget(cell{sigHup, d, whileRunning}, nil)
			defer target.close()
			status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", target.PID))
			l.fail(err)
			for _, key := range []string{"SigCgt", "SigIgn", "SigBlk"} {
				want := key + ":\t0000000000000000\n"
				if key == set {
					want = key + ":\t0000000000000001\n"
				}
				if !strings.Contains(string(status), want) {
					t.Errorf("%s: want %q in\n%s", d, want, status)
				}
			}
			return ""
		})
	}
}

func TestATargetWithoutItsDispositionIsNoAnswer(t *testing.T) {
	needBare(t)
	for d, want := range map[disposition]string{handled: "another action", ignored: "another action", blocked: "another mask"} {
		o := observe(t.Context(), nil, func(l *lab) outcome {
			refused := target{lab: l, cell: cell{sigKill, d, whileRunning}}
			defer refused.close()
			refused.startBare(nil)
			return ""
		}, 0)
		if o.err == nil || !strings.Contains(o.err.Error(), "reads back "+want) {
			t.Errorf("%s: error = %v", d, o.err)
		}
	}
}

// A kernel that resumes a stopped process for SIGTERM is imitated by a SIGCONT
// that the experiment does not know of.
func TestAHistoryFollowsWhatHappens(t *testing.T) {
	for d, want := range map[disposition]outcome{byDefault: "dies", handled: "continues, handler runs"} {
		got := inLab(t, func(l *lab) outcome {
			f := follower{target: l.startTarget(cell{sigTerm, d, whileStopped}, nil), owed: true}
			defer f.close()
			l.signal(f.process, sigTerm)
			thaw(f.ID)
			f.look(atOnce)
			f.releaseAll()
			return f.history.outcome()
		})
		if got != want {
			t.Errorf("%s: outcome = %q, want %q", d, got, want)
		}
	}
}

func TestCoresAreSeenAndNotLeft(t *testing.T) {
	needBare(t)
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Chdir(dir)
	report := runCells(t, "QUIT/default/stopped")
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
	if report.CoresOff != "" {
		t.Skip("core dumps are off: " + report.CoresOff)
	}
	if r := report.Probes[0]; r.Answer != "dumps core after SIGCONT" {
		t.Error(describe(r))
	}
}

func TestWithoutAPlaceForCoresNoneIsDumped(t *testing.T) {
	needBare(t)
	t.Setenv("TMPDIR", t.TempDir()+"/missing")
	if report := runCells(t, "QUIT/default/running"); report.CoresOff == "" || report.Probes[0].Answer != "dies" {
		t.Errorf("cores off: %q\n%s", report.CoresOff, describe(report.Probes[0]))
	}
	for pattern, want := range map[string]bool{"core": true, "%N.core": true, "/var/cores/%p": false, "|apport": false, "@socket": false} {
		if staysInWorkDir(pattern) != want {
			t.Errorf("staysInWorkDir(%q) = %v", pattern, !want)
		}
	}
}

// The end of its input is all that the thawer sees of a probe that is killed.
func TestTheThawerRemovesTheCores(t *testing.T) {
	dir := t.TempDir() + "/é 1\n2"
	var th thawer
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(dir+"/core", nil, 0o600), th.registerDir(dir)); err != nil {
		t.Fatal(err)
	}
	th.stop()
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the directory is still there: %v", err)
	}
}

func TestRealTimeSignalsHaveGlibcsNumbers(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the numbers are Linux's")
	}
	for s, want := range map[sig]int{"SIGRTMIN": 34, "SIGRTMIN+3": 37, "SIGRTMAX-1": 63, "SIGRTMAX": 64, "SIGRTMIN+31": 0, "SIGRTMAX-31": 0} {
		if got, err := s.number(); int(got) != want || (err != nil) != (want == 0) {
			t.Errorf("%s = %d, %v; want %d", s, got, err, want)
		}
	}
}
