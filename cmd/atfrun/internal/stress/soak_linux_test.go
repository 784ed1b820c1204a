//go:build soak

package stress

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/testdata/testenv"
)

// mix returns that many cases, of which one in thirty hangs and one in twenty leaks.
func mix(count int) (names []string) {
	random := rand.New(rand.NewPCG(1, 2))
	calm := []string{"pass", "pass", "pass", "fail", "skip", "crash", "loud", "careless", "trapping", "daemon", "rude"}
	for i := range count {
		kind, shape := calm[random.IntN(len(calm))], shapes[random.IntN(len(shapes))]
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

func ownCgroups() (dirs []string) {
	own, _ := os.ReadFile("/proc/self/cgroup")
	_, path, _ := strings.Cut(strings.TrimSpace(string(own)), "0::")
	for _, mount := range []string{"/sys/fs/cgroup/unified", "/sys/fs/cgroup"} {
		found, _ := filepath.Glob(filepath.Join(mount, path, "killtree-*"))
		dirs = append(dirs, found...)
	}
	return dirs
}

// holdings measures what a run holds that must not grow with it.
func (r *rig) holdings(runner int) map[string]int {
	count := func(pattern string, args ...int) int {
		for _, arg := range args {
			pattern = fmt.Sprintf(pattern, arg)
		}
		found, _ := filepath.Glob(pattern)
		return len(found)
	}
	held := map[string]int{
		"descriptors": count("/proc/%d/fd/*", runner), "zombies": 0,
		"cgroups": len(ownCgroups()), "work directories": count(r.path("tmp/*/*/*")),
	}
	for _, supervisor := range childrenOf(runner) {
		held["descriptors"] += count("/proc/%d/fd/*", supervisor)
		for _, pid := range append(childrenOf(supervisor), supervisor) {
			if stateOf(pid) == "Z" {
				held["zombies"]++
			}
		}
	}
	return held
}

func TestSoak(t *testing.T) {
	const cases, jobs = 10000, 32
	asEachUser(t, func(r *rig) {
		r.declare(3, mix(cases)...)
		cmd := r.test("-j", fmt.Sprint(jobs), "--seed", "1")
		r.must(cmd.Start())
		samples := map[string][]int{}
		for ; stateOf(cmd.Process.Pid) != "Z"; time.Sleep(250 * time.Millisecond) {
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
	asEachUser(t, func(r *rig) {
		r.declare(300, slices.Concat(mix(300), casesOf("hang", "hopper", "storm", "daemon-no-env"))...)
		random := rand.New(rand.NewPCG(3, 4))
		var slowest time.Duration
		for moment := range 100 {
			cmd := r.test("-j", "8", "--seed", fmt.Sprint(moment))
			r.must(cmd.Start())
			// As many fall in the first milliseconds as in the last hundreds.
			time.Sleep(time.Duration(random.Int64N(int64(time.Second) >> random.IntN(8))))
			r.must(unix.Kill([]int{1, -1}[moment%2]*cmd.Process.Pid, unix.SIGKILL))
			killed := time.Now()
			r.exits(-1, cmd)
			r.eventually("nothing is left running", func() bool { return len(r.survivors()) == 0 })
			slowest = max(slowest, time.Since(killed))
			r.wantNothingRunning()
			r.wantShownResultsKept()
		}
		r.Logf("the slowest clean-up took %v", slowest)
		// What was made in the instant before a supervisor knew of it waits for the next run.
		r.declare(0, "pass.0")
		r.exits(0, r.test())
		if r.wantNothingLeft(); len(ownCgroups()) > 0 {
			r.Errorf("cgroups are left: %v", ownCgroups())
		}
	})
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

func TestFullDiskUnderTheWorkDirectories(t *testing.T) {
	testenv.Root(t)
	r := newRig(t, nil)
	r.declare(300, "fail.0", "filler.0", "hang.daemon.0", "pass.0")
	// A case that fills the disk harms only itself.
	cmd := under(`mount -t tmpfs -o size=1m none "$TMPDIR"`, r.test("-x", "t:hang.*"))
	cmd.SysProcAttr.Unshareflags = unix.CLONE_NEWNS
	r.exits(1, cmd)
	r.wantClearMessage("the disk of its work directory is full")
	if run := r.report(); len(run.Cases) != 3 || run.Cases[1].Verdict != "broken" || run.Cases[2].Verdict != "passed" {
		r.Errorf("got %+v", run)
	}
	for inodes := 2; inodes < 12; inodes++ {
		cmd := under(fmt.Sprintf(`mount -t tmpfs -o nr_inodes=%d none "$TMPDIR"`, inodes), r.test("-j", "4", "--deadline", "2s"))
		cmd.SysProcAttr.Unshareflags = unix.CLONE_NEWNS
		if _ = cmd.Run(); cmd.ProcessState.ExitCode() != 1 {
			r.wantClearMessage("no space left on device")
		}
		r.wantNothingLeft()
	}
}

func TestFullDiskUnderTheJournal(t *testing.T) {
	testenv.Root(t)
	r := newRig(t, nil)
	r.declare(300, "fail.0", "hang.daemon.0", "loud.0", "loud.1", "loud.2", "pass.0")
	cmd := r.test("-j", "2")
	// The run is copied out of the small disk, which goes with its namespace.
	cmd = under(fmt.Sprintf(`mkdir %[1]s; mount -t tmpfs -o size=300k none %[1]s; "$@" || status=$?
		cp -r %[1]s kept; umount %[1]s; mv -T kept %[1]s; exit $status`, r.stored()), cmd)
	cmd.SysProcAttr.Unshareflags = unix.CLONE_NEWNS
	r.exits(2, cmd)
	r.wantClearMessage("no space left on device")
	r.wantNothingLeft()
	if run := r.report(); run.Complete || len(run.Cases) == 0 || run.Cases[0].name() != "fail.0" {
		r.Errorf("got %+v", run)
	}
}

func TestCaseThatUsesUpTheProcesses(t *testing.T) {
	r := newGuestRig(t)
	r.declare(0, "fail.0", "hog.0", "hog.1", "pass.0")
	for limit := 100; limit < 110; limit++ {
		r.exits(1, under(fmt.Sprintf("prlimit --pid $$ --nproc=%d", limit), r.test()))
		r.wantClearMessage("Cannot fork")
		r.wantNothingLeft()
		if run := r.report(); !run.Complete || len(run.Cases[1].Leaks) < 20 || run.Cases[3].Verdict != "passed" {
			r.Errorf("got %+v", run)
		}
	}
}

func TestTooFewProcessesForTheJobs(t *testing.T) {
	r := newGuestRig(t)
	r.declare(300, slices.Concat([]string{"fail.0"}, casesOf("hang", shapes...))...)
	for limit := 40; limit < 140; limit += 10 {
		cmd := under(fmt.Sprintf("prlimit --pid $$ --nproc=%d", limit), r.test("-j", "32", "--deadline", "3s"))
		if _ = cmd.Run(); cmd.ProcessState.ExitCode() != 1 {
			r.wantClearMessage("ulimit -u")
		}
		r.wantNothingLeft()
		r.wantShownResultsKept()
	}
}

func TestTooFewDescriptors(t *testing.T) {
	asEachUser(t, func(r *rig) {
		r.declare(300, slices.Concat([]string{"fail.0"}, casesOf("hang", shapes...))...)
		for limit := 10; limit < 64; limit += 3 {
			r.exits(2, under(fmt.Sprintf("ulimit -n %d", limit), r.test("-j", "32", "--deadline", "20s")))
			r.wantClearMessage("too many open files")
			r.wantNothingRunning()
			r.wantShownResultsKept()
		}
	})
}
