//go:build unix

package runner

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

// Each script may use these. A daemon is known by the name of its pid file.
const shellFunctions = `
daemon() { sh -c 'sleep 60 & echo $! >"$1"' sh "$1"; }
alive() { kill -0 "$(cat "$1")" 2>/dev/null; }
gone() { test -s "$1" && ! alive "$1"; }
`

// A stage runs shell scripts as cases, all in one directory.
type stage struct {
	*testing.T
	dir   string
	cases []model.Case
	// onResult may be nil.
	onResult func(*model.Result)
}

func newStage(t *testing.T) *stage {
	t.Parallel()
	return &stage{T: t, dir: t.TempDir()}
}

func (s *stage) add(name string, sharing model.Sharing, script string) {
	program := &model.Program{ID: name, Path: "/bin/sh", Interface: model.Plain, Dir: s.dir, Args: []string{"-ec", shellFunctions + script}, Sharing: sharing}
	s.cases = append(s.cases, model.Case{Program: program, Name: model.MainCase, Metadata: &model.Metadata{}})
}

// expect runs the cases, and compares the story of the events. A fixture's end is told
// with the number of processes that it had, for which want may have "?".
func (s *stage) expect(ctx context.Context, options Options, want string) {
	s.Helper()
	options.Leaks = LeaksFail
	r, err := New(options)
	if err != nil {
		s.Fatal(err)
	}
	defer r.Close()
	var story, reasons []string
	_, err = r.Run(ctx, s.cases, func(event model.Event) error {
		switch event := event.(type) {
		case *model.FixtureStarted:
			story = append(story, "+"+event.Name)
		case *model.FixtureFinished:
			story = append(story, "-"+event.Name+"="+strconv.Itoa(event.Ended.Count()))
		case *model.CaseFinished:
			story, reasons = append(story, event.Case.Program+":"+event.Verdict.String()), append(reasons, event.Reason)
			if s.onResult != nil {
				s.onResult(&event.Result)
			}
		}
		return nil
	})
	got := strings.Join(story, " ")
	if matches, _ := filepath.Match(want, got); !matches || err != nil {
		s.Errorf("got %s (%v)\nwant %s\nreasons: %q", got, err, want, reasons)
	}
	pidFiles, _ := filepath.Glob(filepath.Join(s.dir, "*.pid"))
	for _, file := range pidFiles {
		text, _ := os.ReadFile(file)
		pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
		if p, err := proclist.Find(pid); err == nil && p.State != proclist.Zombie {
			s.Errorf("the daemon of %s outlived the run", filepath.Base(file))
		}
	}
}

func needs(names ...string) model.Sharing    { return model.Sharing{Needs: names} }
func setsUp(names ...string) model.Sharing   { return model.Sharing{SetsUp: names} }
func cleansUp(names ...string) model.Sharing { return model.Sharing{CleansUp: names} }

func TestWhatASetUpCaseStartsLivesUntilItsFixtureIsOver(t *testing.T) {
	s := newStage(t)
	s.add("down", cleansUp("f"), `alive f.pid`)
	s.add("use", needs("f"), `alive f.pid; test -e "$(cat home)/data"`)
	s.add("up", setsUp("f"), `daemon f.pid; echo "$HOME" >home; : >"$HOME/data"`)
	s.add("later", model.Sharing{After: []string{"down"}}, `gone f.pid; test ! -e "$(cat home)"`)
	const round = "+f up:passed use:passed down:passed -f=1 later:passed"
	s.expect(t.Context(), Options{Jobs: 3, Rounds: 2}, round+" "+round)
}

func TestTheSameDaemonIsALeakOfAnOrdinaryCase(t *testing.T) {
	s := newStage(t)
	s.add("up", model.Sharing{}, `daemon f.pid`)
	s.add("use", model.Sharing{}, `alive f.pid`)
	s.onResult = func(r *model.Result) {
		if r.Case.Program == "up" && (r.Leaks.Count() != 1 || r.Exit.Code != 0) {
			t.Errorf("it failed for another reason: %s", r.Reason)
		}
	}
	s.expect(t.Context(), Options{}, "up:failed use:failed")
}

func TestAFailedSetUpBreaksItsCasesAndIsCleanedUp(t *testing.T) {
	s := newStage(t)
	s.add("up", setsUp("f"), `daemon f.pid; echo no such database >&2; exit 1`)
	s.add("use", needs("f"), `:`)
	s.add("down", cleansUp("f"), `alive f.pid`)
	s.add("other", model.Sharing{}, `:`)
	s.onResult = func(r *model.Result) {
		if told := r.Reason + strings.Join(r.Details, ""); r.Case.Program == "use" && !strings.HasSuffix(told, "| no such database") {
			t.Errorf("the case was told %q", told)
		}
	}
	s.expect(t.Context(), Options{}, "+f up:failed use:broken down:passed -f=1 other:passed")
}

func TestARetriedSetUpFindsTheEarlierTryGone(t *testing.T) {
	s := newStage(t)
	s.add("up", setsUp("f"), `if test -e first.pid; then gone first.pid; daemon second.pid; else daemon first.pid; exit 1; fi`)
	s.add("use", needs("f"), `alive second.pid`)
	s.expect(t.Context(), Options{Retries: 1}, "+f up:failed up:passed use:passed -f=2")
}

func TestATreeLivesWhileAnyFixtureStandsOnIt(t *testing.T) {
	s := newStage(t)
	s.add("both", setsUp("a", "b"), `daemon both.pid`)
	s.add("upper", model.Sharing{SetsUp: []string{"c"}, Needs: []string{"b"}}, `daemon upper.pid`)
	s.add("a", needs("a"), `alive both.pid`)
	s.add("c", needs("c"), `alive both.pid; alive upper.pid`)
	s.expect(t.Context(), Options{}, "+a +b both:passed +c upper:passed a:passed -a=0 c:passed -c=1 -b=1")
}

func TestAStoppedRunCleansUpOnlyWhatItSetUp(t *testing.T) {
	for name, interrupts := range map[string]bool{"interrupt": true, "fail fast": false} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			s.add("up", setsUp("f"), `daemon f.pid`)
			s.add("first", needs("f"), `exit 1`)
			s.add("second", needs("f"), `:`)
			s.add("down", cleansUp("f"), `alive f.pid`)
			s.add("never_up", setsUp("g"), `:`)
			s.add("never_down", cleansUp("g"), `:`)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			s.onResult = func(r *model.Result) {
				if interrupts && r.Case.Program == "first" {
					cancel()
				}
			}
			s.expect(ctx, Options{FailFast: !interrupts}, "+f up:passed first:failed down:passed -f=1")
		})
	}
}

func (s *stage) server(name, script string) model.Fixture {
	return model.Fixture{Name: name, Dir: s.dir, Command: []string{"sh", "-ec", shellFunctions + script}, Ready: []string{"test", "-s", name + ".pid"}}
}

func TestAServerIsStartedOnceForAllRoundsAndTries(t *testing.T) {
	s := newStage(t)
	s.add("before", model.Sharing{}, `test -e tried || test ! -e f.pid`)
	s.add("use", needs("f"), `alive f.pid; test -e tried || { : >tried; exit 1; }`)
	fixtures := []model.Fixture{s.server("f", `test ! -e f.pid; daemon f.pid`), s.server("unused", `daemon unused.pid`)}
	s.expect(t.Context(), Options{Fixtures: fixtures, Rounds: 2, Retries: 1}, "before:passed +f use:failed use:passed before:passed use:passed -f=1")
}

func TestNothingOfAReadyCommandStays(t *testing.T) {
	s := newStage(t)
	s.add("use", needs("f"), `gone first.pid; gone second.pid`) // a zombie would count as alive
	fixture := s.server("f", `exec sleep 60`)
	fixture.Ready = []string{"sh", "-c", `if test -e first.pid; then echo $$ >second.pid; else echo $$ >first.pid; exit 1; fi`}
	s.expect(t.Context(), Options{Fixtures: []model.Fixture{fixture}, Strategy: killtree.Group}, "+f use:passed -f=1")
}

func TestAServerEndsWithARepetitionThatFails(t *testing.T) {
	s := newStage(t)
	s.add("use", needs("f"), `alive f.pid; test ! -e ran; : >ran`)
	s.expect(t.Context(), Options{Fixtures: []model.Fixture{s.server("f", `daemon f.pid`)}, UntilFailure: true}, "+f use:passed use:failed -f=1")
}

func TestAServersDeathBreaksTheCaseThatRunsAndThoseToCome(t *testing.T) {
	const foreground, daemonised = `echo $$ >f.pid; exec sleep 60`, `daemon f.pid`
	const exitsAtOnce, hangs = `kill -9 $(cat f.pid); while alive f.pid; do :; done`, `kill -9 $(cat f.pid); exec sleep 60`
	for name, c := range map[string]struct{ server, killer string }{
		"foreground, exit": {foreground, exitsAtOnce}, "foreground, hang": {foreground, hangs},
		"daemon, exit": {daemonised, exitsAtOnce}, "daemon, hang": {daemonised, hangs},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			s.add("early", needs("f"), `alive f.pid`)
			s.add("killer", needs("f"), c.killer)
			s.add("late", needs("f"), `:`)
			s.add("other", model.Sharing{}, `:`)
			s.onResult = func(r *model.Result) {
				if r.Verdict == model.Broken && (!strings.HasPrefix(r.Reason, "Fixture f died: ") || r.Interrupted || r.Case.Program == "late" && r.Exit != nil ||
					c.killer == hangs && r.Exit != nil) {
					t.Errorf("%v: %s; interrupted: %v, exit: %v", r.Case, r.Reason, r.Interrupted, r.Exit)
				}
			}
			s.expect(t.Context(), Options{Fixtures: []model.Fixture{s.server("f", c.server)}, Retries: 1},
				"+f early:passed killer:broken late:broken -f=0 other:passed")
		})
	}
}

func TestACaseRunAloneLeavesFixturesUp(t *testing.T) {
	s := newStage(t)
	s.add("vandal", needs("f"), `alive f.pid; test -e once || { : >once; rm -rf "${HOME%/*}"; }`)
	s.add("use", model.Sharing{Needs: []string{"f"}, After: []string{"vandal"}}, `alive f.pid`)
	s.expect(t.Context(), Options{Fixtures: []model.Fixture{s.server("f", `daemon f.pid`)}, Jobs: 2}, "+f vandal:passed vandal:passed use:passed -f=1")
}

func TestAFixtureThatHasFailedIsEndedAtOnce(t *testing.T) {
	const floods = `sh -c 'until test -e flood; do sleep 0.01; done; printf %02000d 0; exec sleep 60' & echo $! >f.pid`
	for name, want := range map[string]string{
		"bad exit": "+f first:broken witness:passed last:broken -f=1",
		"server":   "+f first:broken witness:passed last:broken -f=1",
		"set-up":   "+f up:passed first:broken witness:passed last:broken -f=1",
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			options := Options{OutputLimit: 1000, Timeout: new(30 * time.Second)}
			switch name {
			case "bad exit":
				options.Fixtures = []model.Fixture{s.server("f", `daemon f.pid; exit 3`)}
			case "server":
				options.Fixtures = []model.Fixture{s.server("f", floods)}
			default:
				s.add("up", setsUp("f"), floods)
			}
			s.add("first", needs("f"), `: >flood; exec sleep 60`)
			s.add("witness", model.Sharing{}, `while alive f.pid; do sleep 0.01; done`)
			s.add("last", model.Sharing{Needs: []string{"f"}, After: []string{"witness"}}, `:`)
			s.expect(t.Context(), options, want)
		})
	}
}

func TestTheDeathOfAFixturesSupervisorBreaksItsCases(t *testing.T) {
	const starts = `echo $PPID >supervisor; daemon f.pid`
	for _, isServer := range []bool{true, false} {
		t.Run("server="+strconv.FormatBool(isServer), func(t *testing.T) {
			s := newStage(t)
			options, want := Options{}, "+f use:broken late:broken -f=?" // the daemon may go with its cgroup, unseen
			if isServer {
				options.Fixtures = []model.Fixture{s.server("f", starts)}
			} else {
				s.add("up", setsUp("f"), starts)
				want = strings.Replace(want, "+f", "+f up:passed", 1)
			}
			s.add("use", needs("f"), `alive f.pid; kill -9 $(cat supervisor); while alive supervisor; do :; done`)
			s.add("late", needs("f"), `:`)
			s.onResult = func(r *model.Result) {
				if r.Verdict == model.Broken && !strings.HasPrefix(r.Reason, "Fixture f was lost: the supervisor process died") {
					t.Errorf("%v: %s", r.Case, r.Reason)
				}
			}
			s.expect(t.Context(), options, want)
		})
	}
}

// The case has passed by its own account, and the run is stopped before its result.
func TestACaseThatOutlivesItsServerIsBadInEveryWay(t *testing.T) {
	s := newStage(t)
	s.add("use", needs("f"), `echo why >"$HOME/use.log"`)
	s.onResult = func(r *model.Result) {
		if len(r.Attachments) != 1 || r.Interrupted {
			t.Errorf("it has %d attached files; interrupted: %v", len(r.Attachments), r.Interrupted)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	killServer := func(context.Context, string, model.Outcome) {
		kill := exec.Command("sh", "-c", shellFunctions+`kill -9 $(cat f.pid); while alive f.pid; do :; done`)
		kill.Dir = s.dir
		if err := kill.Run(); err != nil {
			t.Error(err)
		}
		cancel()
	}
	s.expect(ctx, Options{Fixtures: []model.Fixture{s.server("f", `daemon f.pid`)}, Attach: []string{"*.log"}, BeforeCleanup: killServer}, "+f use:broken -f=0")
}

// Only a kernel's limit can outlast the case, so this shows nothing where the runner has none.
func TestASetUpCasesLimitsEndWithIt(t *testing.T) {
	s := newStage(t)
	s.add("up", setsUp("f"), `mkfifo go; (: <go; dd if=/dev/zero of=/dev/null bs=64000000 count=1; : >fed) & echo $! >f.pid`)
	s.add("use", needs("f"), `: >go; while alive f.pid; do :; done; test -e fed`)
	s.expect(t.Context(), Options{MaxMemory: 32 << 20}, "+f up:passed use:passed -f=0")
}

func TestFailingFastDoesNotWaitForAServer(t *testing.T) {
	s := newStage(t)
	s.add("use", needs("f"), `:`)
	s.add("bad", model.Sharing{}, `until test -s f.pid; do :; done; exit 1`)
	f := s.server("f", `echo $$ >f.pid; exec sleep 60`)
	f.Ready, f.Timeout = []string{"false"}, new(time.Duration(0))
	s.expect(t.Context(), Options{Fixtures: []model.Fixture{f}, Jobs: 2, FailFast: true}, "+f bad:failed -f=1")
}

// A slowWriter fails the test if two writes overlap.
type slowWriter struct {
	t       *testing.T
	writers atomic.Int32
}

func (w *slowWriter) Write(data []byte) (int, error) {
	if w.writers.Add(1) > 1 {
		w.t.Error("two writes overlap")
	}
	time.Sleep(100 * time.Millisecond) // a slow terminal
	w.writers.Add(-1)
	return len(data), nil
}

func TestAServerAndItsCaseDoNotWriteAtOnce(t *testing.T) {
	s := newStage(t)
	s.add("use", needs("f"), `for i in 1 2 3; do echo case; sleep 0.05; done`)
	f := s.server("f", `echo $$ >f.pid; i=0; while test $((i+=1)) -lt 1000000; do echo; done; exec sleep 60`)
	s.expect(t.Context(), Options{Fixtures: []model.Fixture{f}, Stdout: &slowWriter{t: t}}, "+f use:passed -f=1")
}

func TestAReadyCommandThatLosesItsSupervisorIsTriedAgain(t *testing.T) {
	s := newStage(t)
	s.add("use", needs("f"), `:`)
	f := s.server("f", `exec sleep 60`)
	// The supervisor has often not yet told of the start, which is the harder case.
	f.Ready = []string{"sh", "-c", `test -e 5 && exit; for n in 1 2 3 4 5; do test -e $n || break; done; : >$n; kill -9 $PPID; exit 1`}
	s.expect(t.Context(), Options{Fixtures: []model.Fixture{f}}, "+f use:passed -f=1")
}

func TestAFixtureCannotHaveBothACommandAndASetUpCase(t *testing.T) {
	s := newStage(t)
	s.add("up", setsUp("f"), `:`)
	s.add("use", needs("f"), `:`)
	r, err := New(Options{Fixtures: []model.Fixture{s.server("f", `daemon f.pid`)}})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	ending, err := r.Run(t.Context(), s.cases, func(model.Event) error { return nil })
	if ending != model.Aborted || err == nil || !strings.Contains(err.Error(), "up:main") {
		t.Errorf("got %v, %v", ending, err)
	}
}

func TestServersMayNotShareAVariable(t *testing.T) {
	err := newFixtures(nil, []model.Fixture{{Name: "db_1"}, {Name: "db2"}, {Name: "db-1"}}).checkNames(nil)
	if err == nil || !strings.Contains(err.Error(), "db-1 and db_1 would share the variable ATFRUN_FIXTURE_DB_1") {
		t.Errorf("got %v", err)
	}
}
