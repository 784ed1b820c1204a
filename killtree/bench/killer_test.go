package bench

import (
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

// runKiller acts as a user's killer of the named kind.
func runKiller(kind string, args []string) {
	switch kind {
	case "walk": // PID. It waits until the root has been reaped.
		pid, _ := strconv.Atoi(args[0])
		if root, err := proclist.Find(pid); err == nil {
			_, _ = killtree.Kill(root.ID)
			for ; err == nil && runtime.GOOS != "windows"; _, err = proclist.Find(pid) {
				time.Sleep(time.Millisecond)
			}
		}
	case "stuck":
		time.Sleep(time.Minute)
	case "tree", "root", "late": // SECONDS COMMAND...
		seconds, _ := strconv.Atoi(args[0])
		ctx, cancel := context.WithTimeout(context.Background(), time.Duration(seconds)*time.Second)
		cmd := exec.CommandContext(ctx, args[1], args[2:]...)
		cmd.Stdout = os.Stdout
		if kind == "late" {
			time.Sleep(1100 * time.Millisecond)
		}
		if kind == "root" {
			_ = cmd.Run()
		} else {
			_ = killtree.Run(cmd)
		}
		cancel()
	default:
		os.Stderr.WriteString("no such option\n")
		os.Exit(2)
	}
	os.Exit(0)
}

func fixtureKiller(kind string, args ...string) []string {
	return append([]string{os.Args[0], "fixture-killer", kind}, args...)
}

// scoreKillers returns the survivors of each killer's one trial of each shape, in order.
func scoreKillers(t *testing.T, opts Options) (*Report, []int) {
	t.Helper()
	opts.Strategies, opts.Sizes, opts.Repetitions, opts.NoWarmup = []string{"root"}, []int{3}, 1, true
	r := mustRun(t, privateTemp(t), opts)
	var survivors []int
	for _, result := range r.Results {
		if result.Strategy != "root" {
			survivors = append(survivors, result.Survivors)
		}
	}
	return r, survivors
}

func TestAKillerThatIsGivenThePid(t *testing.T) {
	r, got := scoreKillers(t, Options{
		Killers: [][]string{fixtureKiller("walk", "{pid}")}, KillerLimit: time.Minute, Shapes: []string{"own-session", "daemon"},
	})
	if want := []int{0, 2}; !slices.Equal(got, want) || len(r.Notes) > 0 {
		t.Errorf("survivors %v and notes %q, want %v and none", got, r.Notes, want)
	}
	if s := r.Strategies[1]; !s.Killer || !strings.Contains(s.Summary, "{pid}") || strings.Contains(r.Recommendation, s.Name) {
		t.Errorf("%+v, recommendation %q", s, r.Recommendation)
	}
}

func TestAKillerThatWrapsTheTree(t *testing.T) {
	for _, leak := range []bool{false, true} {
		r, got := scoreKillers(t, Options{
			Killers: [][]string{fixtureKiller("root", "{seconds}", "{command}"), fixtureKiller("tree", "{seconds}", "{command}")},
			Shapes:  []string{"own-session"}, Leak: leak, KillerLimit: time.Minute,
		})
		if want := []int{2, 0}; !slices.Equal(got, want) || r.Strategies[2].Name != r.Strategies[1].Name+"-2" {
			t.Errorf("leak %t: survivors %v of %+v, want %v", leak, got, r.Strategies, want)
		}
	}
}

func TestAWrapperGetsMoreTimeIfTheTreeIsNotGrown(t *testing.T) {
	_, got := scoreKillers(t, Options{
		Killers: [][]string{fixtureKiller("late", "{seconds}", "{command}")}, Shapes: []string{"wide"}, KillerLimit: time.Minute,
	})
	if !slices.Equal(got, []int{0}) {
		t.Errorf("survivors %v, want none", got)
	}
}

type grownTarget struct{ target }

func (grownTarget) waitGrown(context.Context, func() error) (int, error) { return 3, nil }

// Its kill would seem to have taken no time.
func TestAWrapperThatExitsBeforeItsTimeIsNotScored(t *testing.T) {
	hasty := userKiller{Words: toRaw(fixtureKiller("hasty", "{seconds}", "{command}")), Seconds: 600}
	k, err := hasty.startWrapper(&exec.Cmd{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer k.close()
	if _, err := k.awaitKillTime(t.Context(), grownTarget{}, false); err == nil || !strings.Contains(err.Error(), "before its {seconds} were over") {
		t.Errorf("got %v", err)
	}
}

func TestAStuckKillerIsScoredAndEnded(t *testing.T) {
	dir := t.TempDir()
	r, got := scoreKillers(t, Options{
		Killers: [][]string{fixtureKiller("stuck", "{pid}", dir)}, KillerLimit: 50 * time.Millisecond,
		Shapes: []string{"wide"}, Command: []string{os.Args[0], "fixture-parent", dir}, ReadyText: "all set",
	})
	if want := []int{3, 2}; !slices.Equal(got, want) || len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "after 50ms against wide and command") {
		t.Errorf("survivors %v, want %v; notes %q", got, want, r.Notes)
	}
	if left := leftovers(t, dir); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func TestAKillerThatFailsIsQuoted(t *testing.T) {
	r, got := scoreKillers(t, Options{
		Killers: [][]string{fixtureKiller("mistyped", "{pid}")}, KillerLimit: time.Minute, Shapes: []string{"wide", "deep"},
	})
	const want = `failed against wide and deep, first with exit status 2; it printed "no such option"`
	if !slices.Equal(got, []int{3, 3}) || len(r.Notes) != 1 || !strings.HasSuffix(r.Notes[0], want) {
		t.Errorf("survivors %v; notes %q", got, r.Notes)
	}
}

func TestGNUTimeoutIsScored(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems have another timeout, or none")
	}
	r, _ := scoreKillers(t, Options{
		Killers: [][]string{{"timeout", "-k", "0.2", "1h", "{command}"}}, Shapes: []string{"deaf", "daemon"}, KillerLimit: time.Minute,
	})
	want := map[string]int{"root deaf": 2, "root daemon": 2, "timeout deaf": 0, "timeout daemon": 2}
	if got := survivorsOf(r); !maps.Equal(got, want) {
		t.Errorf("survivors %v, want %v", got, want)
	}
}

func TestRefusedKillers(t *testing.T) {
	for _, c := range []struct {
		killer []string
		want   string
		usage  bool
	}{
		{nil, "want either {command}", true},
		{[]string{"timeout", "5"}, "want either {command}", true},
		{[]string{"x", "{pid}", "{command}"}, "want either {command}", true},
		{[]string{"sh", "-c", "timeout 1 {command}"}, "a word by itself", true},
		{[]string{"{command}"}, "must name the program", true},
		{[]string{"x", "{pid}", "{seconds}"}, "wraps a {command}", true},
		{[]string{"no-such-program", "{pid}"}, "no-such-program", false},
		{fixtureKiller("mistyped", "{seconds}", "{command}"), `it printed "no such option"`, false},
	} {
		_, err := Run(t.Context(), Options{Killers: [][]string{c.killer}, Strategies: []string{"root"}, Shapes: []string{"wide"}, Sizes: []int{2}})
		_, usage := errors.AsType[*OptionError](err)
		if err == nil || !strings.Contains(err.Error(), c.want) || usage != c.usage {
			t.Errorf("%q: got %v (bad usage: %t), want an error with %q", c.killer, err, usage, c.want)
		}
	}
}
