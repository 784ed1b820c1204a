//go:build soak && (linux || freebsd || netbsd)

package stress

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

var (
	soakCases = flag.Int("cases", 10000, "how many cases the soak runs")
	soakJobs  = flag.Int("jobs", 32, "how many of them run at once")
	kills     = flag.Int("kills", 100, "how many runners get SIGKILL")
	killSpan  = flag.Duration("within", time.Second, "how long a runner lives at most before its SIGKILL")
)

// mix returns that many cases, of which one in thirty hangs and one in twenty leaks.
func mix(count int) (names []string) {
	random := rand.New(rand.NewPCG(1, 2))
	calm := []string{"pass", "pass", "pass", "fail", "skip", "crash", "loud", "careless", "trapping", "daemon", "rude"}
	for i := range count {
		kind, shape := calm[random.IntN(len(calm))], shapes()[random.IntN(len(shapes()))]
		switch roll := random.IntN(60); {
		case roll < 2:
			kind = "hang"
		case roll < 5:
			kind = "leak"
		}
		names = append(names, fmt.Sprintf("%s.%s.%d", kind, shape, i))
	}
	return names
}

// holdings measures what a run holds that must not grow with it.
func (r *rig) holdings(runner int) map[string]int {
	directories, _ := filepath.Glob(r.path("tmp/*/*/*"))
	held := map[string]int{"work directories": len(directories)}
	addKernelHoldings(held, runner)
	return held
}

func TestSoak(t *testing.T) {
	cases, jobs := *soakCases, *soakJobs
	asEachUser(t, func(r *rig) {
		r.declare(3, mix(cases)...)
		cmd := r.test("-j", fmt.Sprint(jobs), "--seed", "1")
		r.must(cmd.Start())
		samples := map[string][]int{}
		for ; stateOf(cmd.Process.Pid) != "Z"; time.Sleep(sampleInterval) {
			for what, count := range r.holdings(cmd.Process.Pid) {
				samples[what] = append(samples[what], count)
			}
		}
		r.exits(1, cmd)
		r.wantNothingLeft()
		r.wantRightResults(cases)
		if left := ownCgroups(); len(left) > 0 {
			r.Errorf("cgroups are left: %v", left)
		}
		for what, counts := range samples {
			quarter := len(counts) / 4
			early, late := median(counts[:quarter]), median(counts[len(counts)-quarter:])
			// What the slots happen to hold varies; one a case would be thousands.
			if r.Logf("%s: %d in the first quarter, %d in the last", what, early, late); late > early+2*jobs {
				r.Errorf("%s grew", what)
			}
		}
		grown, _ := os.ReadDir(r.path("marks"))
		r.Logf("%d cases under %s, %d hard trees seen grown", cases, r.report().Cases[0].Strategy, len(grown))
	})
}

func median(values []int) int { return slices.Sorted(slices.Values(values))[len(values)/2] }

func TestSIGKILLAtRandomMoments(t *testing.T) {
	asEachUser(t, killAtRandomMoments)
	t.Run("in jails", func(t *testing.T) { killAtRandomMoments(newJailedRig(t)) })
}

func killAtRandomMoments(r *rig) {
	r.declare(300, slices.Concat(mix(300), casesOf("hang", "hopper", "storm", "daemon-no-env"))...)
	random := rand.New(rand.NewPCG(3, 4))
	var slowest time.Duration
	for moment := range *kills {
		cmd := r.test("-j", "8", "--seed", fmt.Sprint(moment))
		r.must(cmd.Start())
		// As many fall in the first milliseconds as in the last hundreds.
		time.Sleep(time.Duration(random.Int64N(int64(*killSpan) >> random.IntN(8))))
		r.must(unix.Kill([]int{1, -1}[moment%2]*cmd.Process.Pid, unix.SIGKILL))
		killed := time.Now()
		r.exits(-1, cmd)
		r.eventually("nothing is left running", func() bool { return len(r.survivors()) == 0 })
		slowest = max(slowest, time.Since(killed))
		r.wantNothingRunning()
		if r.jailed {
			r.wantNoJail()
		}
		r.wantShownResultsKept()
	}
	r.Logf("the slowest clean-up took %v", slowest)
	// What was made in the instant before a supervisor knew of it waits for the next run.
	r.declare(0, "pass.0")
	r.exits(0, r.test())
	if r.wantNothingLeft(); len(ownCgroups()) > 0 {
		r.Errorf("cgroups are left: %v", ownCgroups())
	}
}

// wantShownResultsKept holds a run that was cut short against its console.
func (r *rig) wantShownResultsKept() {
	r.Helper()
	log, _ := os.ReadFile(r.path("log"))
	shown := strings.Count(string(log), "  ->  ")
	if shown == 0 {
		return
	}
	if run := r.report(); len(run.Cases) < shown || run.Complete {
		r.Errorf("%d results were shown and %d kept; complete: %v", shown, len(run.Cases), run.Complete)
	}
}

func (r *rig) wantClearMessage(words string) {
	r.Helper()
	if log := r.log(); !strings.Contains(log, words) || strings.Contains(log, "goroutine ") {
		r.Errorf("want a message with %q, got:\n%s", words, log)
	}
}

func TestTooFewDescriptors(t *testing.T) {
	asEachUser(t, func(r *rig) {
		r.declare(300, slices.Concat([]string{"fail.0"}, casesOf("hang", shapes()...))...)
		for limit := 10; limit < 64; limit += 3 {
			r.exits(2, under(fmt.Sprintf("ulimit -n %d", limit), r.test("-j", "32", "--deadline", "20s")))
			r.wantClearMessage("too many open files")
			r.wantNothingRunning()
			r.wantShownResultsKept()
		}
	})
}
