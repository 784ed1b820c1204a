//go:build unix

package runner

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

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
// with the number of processes that it had.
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
	if got := strings.Join(story, " "); got != want || err != nil {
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
