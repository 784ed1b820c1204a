package bench

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/atfrun/atfrun/proclist"
)

func TestMain(m *testing.M) {
	Init()
	if len(os.Args) > 1 {
		switch os.Args[1] {
		case "fixture-parent":
			runParent(time.Minute)
		case "fixture-leaker":
			runParent(0)
		case "fixture-sleeper":
			time.Sleep(time.Minute)
			os.Exit(0)
		case "fixture-quitter":
			os.Exit(0)
		case "fixture-bench":
			runBench()
		case "fixture-killer":
			runKiller(os.Args[2], os.Args[3:])
		}
	}
	os.Exit(m.Run())
}

// runParent acts as a user's command. Its child inherits none of its files.
func runParent(stay time.Duration) {
	child := exec.Command(os.Args[0], append([]string{"fixture-sleeper"}, os.Args[2:]...)...)
	if runtime.GOOS != "windows" {
		os.NewFile(3, "witness").Close()
	}
	if err := child.Start(); err != nil {
		os.Exit(1)
	}
	fmt.Println("all set")
	time.Sleep(stay)
	os.Exit(0)
}

// runBench runs a long benchmark that a strategy keeps losing.
func runBench() {
	_, err := Run(context.Background(), Options{
		Strategies: []string{"root"}, Shapes: []string{"daemon"}, Sizes: []int{3}, Repetitions: 1000, Crowd: 6,
		Progress: func(p Progress) { fmt.Println(p.Round) },
	})
	fmt.Println(err)
	os.Exit(1)
}

// privateTemp gives the test a temporary directory whose name every process of
// a run has on its command line.
func privateTemp(t *testing.T) string {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
	return dir
}

// leftovers returns the files in dir, and the processes that mention it.
func leftovers(t *testing.T, dir string) []string {
	t.Helper()
	table, err := proclist.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	left, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, p := range table.All() {
		if argv, _ := p.Argv(); strings.Contains(strings.Join(argv, " "), dir) {
			left = append(left, fmt.Sprint(p.PID, argv))
		}
	}
	return left
}

func mustRun(t *testing.T, dir string, opts Options) *Report {
	t.Helper()
	r, err := Run(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	if left := leftovers(t, dir); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
	return r
}

func survivorsOf(r *Report) map[string]int {
	got := map[string]int{}
	for _, result := range r.Results {
		got[result.Strategy+" "+result.Shape] = result.Survivors
	}
	return got
}

func TestEachStrategyLosesWhatItShould(t *testing.T) {
	opts := Options{Strategies: []string{"root", "textbook", "walk", "auto"}, Shapes: []string{"own-session", "daemon"}}
	want := map[string]int{"root own-session": 2, "root daemon": 2, "textbook daemon": 2, "walk daemon": 2}
	if runtime.GOOS != "windows" {
		opts.Strategies = append(opts.Strategies, "killpg", "atf-2008")
		opts.Shapes = append(opts.Shapes, "deaf", "orphan")
		for name, n := range map[string]int{
			"root deaf": 2, "root orphan": 2, "textbook orphan": 2, "walk orphan": 2,
			"killpg own-session": 2, "killpg daemon": 2, "atf-2008 daemon": 2, "atf-2008 orphan": 2, "atf-2008 deaf": 3,
		} {
			want[name] = n
		}
	}
	opts.Sizes, opts.Repetitions, opts.NoWarmup, opts.Crowd = []int{3}, 1, true, 3
	r := mustRun(t, privateTemp(t), opts)

	if len(r.Results) != len(opts.Strategies)*len(opts.Shapes) || !r.Complete || r.Harmed != 0 {
		t.Errorf("%d results, complete %t, %d harmed", len(r.Results), r.Complete, r.Harmed)
	}
	for _, result := range r.Results {
		name := result.Strategy + " " + result.Shape
		if result.Survivors != want[name] {
			t.Errorf("%s: %d survivors, want %d", name, result.Survivors, want[name])
		}
		if timed := result.Median != nil; timed != (want[name] == 0) {
			t.Errorf("%s: has a time: %t, with %d survivors", name, timed, result.Survivors)
		}
	}
	if !strings.HasPrefix(r.Recommendation, "Keep the default") {
		t.Errorf("recommendation: %s", r.Recommendation)
	}
}

// Both walks end this shape while its root runs, so a loss shows that it had exited.
func TestALeakIsKilledAfterTheRootHasExited(t *testing.T) {
	r := mustRun(t, privateTemp(t), Options{
		Strategies: []string{"root", "textbook", "walk", "auto"}, Shapes: []string{"own-session"},
		Sizes: []int{3}, Repetitions: 1, NoWarmup: true, Crowd: 2, Leak: true,
	})
	got := survivorsOf(r)
	if !r.Leak || r.Harmed != 0 || len(got) != 4 || got["root own-session"] != 2 || got["auto own-session"] != 0 {
		t.Errorf("leak %t, %d harmed, survivors %v", r.Leak, r.Harmed, got)
	}
	// On Windows an orphan still names its parent.
	if runtime.GOOS != "windows" && (got["textbook own-session"] != 2 || got["walk own-session"] != 2) {
		t.Errorf("survivors %v; want the walks to lose both orphans", got)
	}
}

func TestACommandCanLeak(t *testing.T) {
	dir := privateTemp(t)
	r := mustRun(t, dir, Options{
		Strategies: []string{"root", "auto"}, Repetitions: 1, NoWarmup: true, Leak: true,
		Command: []string{os.Args[0], "fixture-leaker", dir}, ReadyText: "all set",
	})
	if got := survivorsOf(r); got["root command"] != 1 || got["auto command"] != 0 || r.Results[0].Size != 1 {
		t.Errorf("survivors %v of %d; want 1 of 1 under root and none under auto", got, r.Results[0].Size)
	}
}

func TestRoundsInterleaveAndWarmupIsNotRecorded(t *testing.T) {
	var rounds []int
	r := mustRun(t, privateTemp(t), Options{
		Strategies: []string{"root", "textbook", "root"}, Shapes: []string{"wide"}, Sizes: []int{2, 1}, Repetitions: 2,
		Progress: func(p Progress) { rounds = append(rounds, p.Round) },
	})
	if want := []int{0, 0, 1, 1, 2, 2}; !slices.Equal(rounds, want) {
		t.Errorf("rounds %v, want %v", rounds, want)
	}
	for _, result := range r.Results {
		if len(result.Trials) != 2 {
			t.Errorf("%s has %d trials, want 2", result.Strategy, len(result.Trials))
		}
	}
	if len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "size 1") {
		t.Errorf("notes %q, want one on the size that was changed", r.Notes)
	}
}

func TestACommandThatClosesThePipeIsStillCountedAndEnded(t *testing.T) {
	dir := privateTemp(t)
	r := mustRun(t, dir, Options{
		Strategies: []string{"root", "auto"}, Repetitions: 1, NoWarmup: true,
		Command: []string{os.Args[0], "fixture-parent", dir}, ReadyText: "all set",
	})
	if got := survivorsOf(r); got["root command"] != 1 || got["auto command"] != 0 || len(got) != 2 || r.Results[0].Size != 2 {
		t.Errorf("survivors %v of %d; want 1 of 2 under root and none under auto", got, r.Results[0].Size)
	}
}

func TestEveryOfferedStrategyIsTriedByDefault(t *testing.T) {
	want := map[string]string{
		"linux":   "group walk marker reaper cgroup group+walk+marker auto",
		"freebsd": "group walk marker reaper group+walk+marker auto",
		"netbsd":  "group walk marker track group+walk+marker auto",
		"darwin":  "group walk marker group+walk+marker auto",
		"windows": "walk job auto",
	}[runtime.GOOS]
	got := defaultStrategies()
	for name := range strings.FieldsSeq(want) {
		if !slices.Contains(got, name) {
			t.Errorf("%s is not among %q", name, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		opts  Options
		want  string
		usage bool
	}{
		{Options{Strategies: []string{"hope"}}, "textbook", true},
		{Options{Shapes: []string{"round"}}, "wide, deep", true},
		{Options{Sizes: []int{0}}, "size 0", true},
		{Options{Repetitions: -1}, "repetitions", true},
		{Options{Crowd: 1 << 20}, "crowd", true},
		{Options{ReadyText: "x"}, "no command", true},
		{Options{Strategies: []string{"group+job"}}, "", false},
		{Options{Command: []string{"no-such-program"}}, "no-such-program", false},
		{Options{Command: []string{os.Args[0], "fixture-quitter"}, ReadyText: "x"}, `did not print "x"`, false},
	} {
		r, err := Run(t.Context(), c.opts)
		_, usage := errors.AsType[*OptionError](err)
		if r != nil || err == nil || !strings.Contains(err.Error(), c.want) || usage != c.usage {
			t.Errorf("%+v: got %v (bad usage: %t), want an error with %q", c.opts, err, usage, c.want)
		}
	}
}

func TestCancellingKeepsResultsAndLeavesNothing(t *testing.T) {
	dir := privateTemp(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r, err := Run(ctx, Options{
		Strategies: []string{"root"}, Shapes: []string{"daemon"}, Sizes: []int{3}, Repetitions: 1000, Crowd: 2,
		Progress: func(p Progress) {
			if p.Round == 2 {
				cancel()
			}
		},
	})
	if !errors.Is(err, context.Canceled) || r == nil || r.Complete || r.Results[0].Survivors != 2 {
		t.Errorf("Run() = %+v, %v; want an incomplete report", r, err)
	}
	if left := leftovers(t, dir); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func TestNothingOutlivesAKilledBenchmark(t *testing.T) {
	dir := privateTemp(t)
	cmd := exec.Command(os.Args[0], "fixture-bench")
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	kill := func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	defer kill() // in case the test fails first
	for lines := bufio.NewScanner(out); lines.Scan() && lines.Text() != "2"; {
		continue
	}
	before := leftovers(t, dir)
	kill()
	if len(before) < 8 {
		t.Fatalf("want at least a directory, the worker and a crowd of six, got %q", before)
	}
	for began := time.Now(); len(leftovers(t, dir)) > 0; time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			t.Fatalf("left behind: %q", leftovers(t, dir))
		}
	}
}

func TestADeadBystanderIsNoticed(t *testing.T) {
	c, err := startCrowd(t.Context(), t.TempDir(), 3)
	if err != nil {
		t.Fatal(err)
	}
	// The root is an unreaped child of this test, so a child of the root is in the crowd.
	if found, err := proclist.Find(c.witness.PIDs()[1]); err != nil || found.Parent != c.root.Process.Pid {
		t.Errorf("%+v, %v: want a child of the crowd's root", found, err)
	} else if p, err := os.FindProcess(found.PID); err != nil || p.Kill() != nil {
		t.Error("could not kill a bystander")
	}
	if harmed, err := c.stop(); harmed != 1 || err != nil {
		t.Errorf("stop() = %d, %v; want 1", harmed, err)
	}
}
