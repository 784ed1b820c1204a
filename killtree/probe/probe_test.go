package probe

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/proclist"
)

func TestMain(m *testing.M) {
	Init()
	os.Exit(m.Run())
}

// measured holds the answers that were established with other programs. A
// probe that is absent here is only required to reach some answer.
var measured = map[string]map[string]string{
	"linux": {
		"term-stopped-default": "held until SIGCONT",
		"term-stopped-handler": "held until SIGCONT",
		"kill-stopped":         "dies",
		"fork-past-group-kill": "none seen",
		"fork-in-handler":      "the child survives",
		"thaw-own-group":       "runs again",
		"thaw-unhandled":       "dies",
		"thaw-leaders-group":   "runs again",
		"thaw-session-group":   "stays frozen",
		"orphan-subreaper":     "the subreaper",
		"stale-parent":         "no longer names it",
		"signal-zombie":        "succeeds",
		"signal-zombie-group":  "succeeds",
		"pipe-held-open":       "no, it stays open",
		"job-nested":           cannotRun,
	},
	"freebsd": {
		"term-stopped-default": "held until SIGCONT",
		"term-stopped-handler": "held until SIGCONT",
		"orphan-subreaper":     "the subreaper",
	},
	"netbsd": {
		"term-stopped-default": "held until SIGCONT",
		"term-stopped-handler": "held until SIGCONT",
		"orphan-subreaper":     cannotRun,
	},
	"windows": {
		"term-stopped-default": cannotRun,
		"orphan-adopter":       "nobody",
		"stale-parent":         "still names it",
		"pipe-held-open":       "no, it stays open",
		"job-nested":           "jobs nest",
		"job-kill-on-close":    "they die, with exit code 0",
		"job-breakaway":        "the start is refused",
	},
}

func ask(t *testing.T, name string, trials int) Result {
	t.Helper()
	report, err := Run(t.Context(), Options{Names: []string{name}, Trials: trials})
	if err != nil {
		t.Fatal(err)
	}
	return report.Probes[0]
}

func describe(r Result) string {
	var text strings.Builder
	_ = WriteText(&text, TextOptions{Timelines: true}, &Report{Complete: true, Probes: []Result{r}})
	return text.String()
}

// listed returns a probe's line in the list.
func listed(t *testing.T, name string) string {
	var list strings.Builder
	if err := WriteList(&list, TextOptions{}); err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut("\n"+list.String(), "\n"+name+" ")
	line, _, _ := strings.Cut(rest, "\n")
	return line
}

// The lab finds by trial what an experiment lacks, which must be what the list says.
func TestNeedsAreWhatTheLabLacks(t *testing.T) {
	var th thawer
	defer th.stop()
	for _, e := range catalogue() {
		if e.check() == nil {
			continue
		}
		if err := observe(t.Context(), &th, e.trial, 0).err; !errors.Is(err, e.check()) {
			t.Errorf("%s needs %q, but its trial gave: %v", e.name, e.check(), err)
		}
	}
}

func TestEveryProbe(t *testing.T) {
	for _, p := range Probes() {
		t.Run(p.Name, func(t *testing.T) {
			r := ask(t, p.Name, 2)
			if want, known := measured[runtime.GOOS][p.Name]; known && r.Answer != want {
				t.Fatalf("want %q:\n%s", want, describe(r))
			}
			if marked := strings.Contains(listed(t, p.Name), cannotRun+": "+r.Reason); marked != (r.Status == Unavailable) {
				t.Errorf("listed as %q, but:\n%s", listed(t, p.Name), describe(r))
			}
			switch {
			case r.Status == Unavailable && r.Reason != "":
			case r.Status != Answered, r.Trials != 2, r.Control.Passed != 2, len(r.Timeline) == 0, r.Meaning == unforeseen:
				t.Errorf("no sound answer:\n%s", describe(r))
			}
			wantNoChildren(t)
		})
	}
}

func TestRacesAreCaught(t *testing.T) {
	races := map[string][]string{
		"linux":   {"stop-latency", "fork-past-stop", "fork-after-cont"},
		"windows": {"job-assign-race"},
	}[runtime.GOOS]
	if races == nil || runtime.NumCPU() < 2 {
		t.Skip("these races are known to be lost only on Linux and Windows, with two CPUs")
	}
	experiments, err := choose(races, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range experiments {
		t.Run(e.name, func(t *testing.T) {
			var th thawer
			defer th.stop()
			for n := range 300 {
				// Doubling the pause lets the slowest machine lose the race too.
				o := observe(t.Context(), &th, e.trial, minSleep<<min(n, 11))
				if o.err != nil {
					t.Fatal(o.err)
				}
				if o.outcome == e.race {
					return
				}
			}
			t.Errorf("never saw %q", e.race)
		})
	}
}

func wantNoChildren(t *testing.T) {
	t.Helper()
	table, err := proclist.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	self, _ := table.Find(os.Getpid())
	for _, p := range table.Descendants(self) {
		if p.Name == self.Name {
			t.Errorf("left behind: %+v", p)
		}
	}
}

func TestCancellingKeepsFinishedResults(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	report, err := Run(ctx, Options{Names: []string{"stale-parent", "orphan-adopter"}, Trials: 1, Progress: func(name string, _, _ int) {
		if name == "orphan-adopter" {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || report.Complete || len(report.Probes) != 1 {
		t.Errorf("Run = %+v, %v", report, err)
	}
}

func TestCancellingMidTrialEndsTheFixtures(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o := observe(ctx, new(thawer), func(l *lab) outcome {
		l.start(plan{Name: "parent", Child: &plan{Name: "child"}})
		child := l.descendant("child")
		if l.state(child) != live {
			t.Errorf("there was nothing to end: %v", l.err)
		}
		cancel()
		l.mustReach(child, dead)
		return ""
	}, 0)
	if !errors.Is(o.err, context.Canceled) {
		t.Errorf("error = %v", o.err)
	}
	wantNoChildren(t)
}

func TestACrashIsNoAnswer(t *testing.T) {
	const crashMessage = "runtime: failed to create new OS thread"
	o := observe(t.Context(), nil, func(l *lab) outcome {
		_, err := l.stderr.WriteString("a loader's warning\n" + crashMessage + "\ngoroutine 1 [running]:\n")
		l.fail(err)
		return "dies"
	}, 0)
	if o.err == nil || o.err.Error() != "a fixture crashed: "+crashMessage {
		t.Errorf("error = %v", o.err)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	_, err := Run(t.Context(), Options{Names: []string{"zombie"}})
	if !errors.Is(err, ErrUnknown) || !strings.HasSuffix(err.Error(), "choose from signal-zombie, signal-zombie-group") {
		t.Errorf("unknown name: %v", err)
	}
	if _, err := Run(t.Context(), Options{Trials: -1}); err == nil {
		t.Error("-1 trials were accepted")
	}
}

func TestCatalogueIsWhole(t *testing.T) {
	names := map[string]bool{}
	for _, e := range catalogue() {
		if names[e.name] || e.question == "" || e.controlText == "" || e.controlWant == "" || len(e.meanings) < 2 {
			t.Errorf("%q is listed twice or lacks a part", e.name)
		}
		names[e.name] = true
	}
	for system, answers := range measured {
		for name := range answers {
			if !names[name] {
				t.Errorf("%s: there is no probe %q", system, name)
			}
		}
	}
}
