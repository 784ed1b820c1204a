package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/internal/exittext"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/killtree"
)

// A server is the tree of a [model.Fixture] while it is being started.
type server struct {
	*heldTree
	declared *model.Fixture
}

const (
	defaultReadyLimit = time.Minute
	// The pause between two tries of the ready command grows from the first to the second.
	minReadyPause, maxReadyPause = 10 * time.Millisecond, 250 * time.Millisecond
)

func (r *Runner) newServer(declared *model.Fixture) (*server, error) {
	options := r.options
	if declared.Grace != nil {
		options.Grace = *declared.Grace
	}
	e, err := r.newFixtureExecution(&options, r.takeHeldSlot(), declared)
	if err != nil {
		return nil, err
	}
	s := &server{heldTree: newHeldTree(e, declared.Name), declared: declared}
	s.variables = append([]string{dirVariable(declared.Name) + "=" + e.files.WorkDir()}, declared.Env...)
	return s, nil
}

func (r *Runner) newFixtureExecution(options *Options, slot int, declared *model.Fixture) (*execution, error) {
	// The claim ends at once. Otherwise no case would ever count as having run alone.
	claim := r.monitor.Begin(model.CaseID{Name: declared.Name})
	defer claim.End()
	return r.newExecution(options, claim, slot, &model.Program{Dir: declared.Dir}, nil, &model.Result{})
}

// dirVariable returns the name of the variable that holds a fixture's own directory.
func dirVariable(fixture string) string {
	return "ATFRUN_FIXTURE_" + strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(fixture))
}

// start starts the command, and reports whether the server became ready. The ready command
// runs in the job slot.
func (s *server) start(ctx context.Context, jobSlot int) bool {
	s.follow()
	var err error
	if s.command, err = s.startCommand(s.slot, s.declared.Command); err != nil {
		s.fail("could not be started: " + err.Error())
		return false
	}
	return (len(s.declared.Ready) == 0 || s.awaitReady(ctx, jobSlot)) && s.check()
}

func (s *server) startCommand(in *slot, argv []string) (*killtree.Child, error) {
	if len(argv) == 0 {
		return nil, errors.New("it has no command")
	}
	env := s.runner.commands.environment(s.startDir(), s.files.WorkDir(), nil, s.variables)
	return in.start(killtree.CommandIn(context.Background(), s.startDir(), env, argv[0], argv[1:]...), false)
}

// awaitReady tries the ready command until it succeeds, and otherwise fails the server.
func (s *server) awaitReady(ctx context.Context, jobSlot int) bool {
	limit, waiting := s.options.limit(defaultReadyLimit, s.declared.Timeout), ctx
	if limit > 0 {
		var cancel context.CancelFunc
		waiting, cancel = s.runner.clock.WithTimeout(ctx, limit)
		defer cancel()
	}
	last := readyTry{description: "did not finish"}
	for pause := minReadyPause; s.check() && waiting.Err() == nil; pause = min(2*pause, maxReadyPause) {
		try, err := s.tryReady(waiting, jobSlot)
		switch {
		case err != nil:
			s.fail("has a ready command that could not be run: " + err.Error())
			return false
		case try.succeeded:
			return true
		case try.finished || !last.finished: // the deadline cuts most last tries short, and they tell nothing
			last = try
		}
		select {
		case <-waiting.Done():
		case <-time.After(pause):
		}
	}
	if ctx.Err() != nil {
		s.fail("was not ready when the run was stopped")
	}
	s.fail(fmt.Sprintf("was not ready after %v: its ready command %s", limit, last.description), last.output...)
	return false
}

// A readyTry is how the ready command ended once.
type readyTry struct {
	finished, succeeded bool
	// description completes the phrase "its ready command".
	description string
	output      []string
}

// tryReady runs the ready command as a tree of its own. In the server's tree it would stay
// as a zombie under most strategies, and hundreds of tries would use up the processes.
func (s *server) tryReady(ctx context.Context, jobSlot int) (try readyTry, err error) {
	e, err := s.runner.newFixtureExecution(&Options{OutputLimit: s.options.OutputLimit}, jobSlot, s.declared)
	if err != nil {
		return try, err
	}
	defer e.releaseFiles(false)
	e.slot.dropLimitsUnless(killtree.Limits{})
	defer func() {
		e.endTree(step{stop: treewatch.Interrupt}) // or the slot's next case would hear of a dead supervisor
		addSurvivors(s.result, e.result)
		try.output = lastLines("its ready command", e.slot.stdout.Output(), e.slot.stderr.Output())
	}()
	child, err := s.startCommand(e.slot, s.declared.Ready)
	if errors.Is(err, killtree.ErrSupervisorDied) {
		return readyTry{finished: true, description: "was lost: " + err.Error()}, nil
	} else if err != nil {
		return try, err
	}
	// A ready command may wait for ever on a server that has died, so that ends the wait too.
	mustStop := func() bool { return e.hasTooMuchOutput() || !s.check() }
	stop, _ := treewatch.Watch{Done: child.Done(), Interrupt: ctx.Done(), HasTooMuchOutput: mustStop}.Wait(&s.runner.clock, s.runner.clock.Now())
	if stop != treewatch.Exited {
		return readyTry{description: "did not finish"}, nil
	}
	status, err := child.Wait()
	if err != nil {
		return readyTry{finished: true, description: "was lost: " + err.Error()}, nil
	}
	exit := treewatch.ExitOf(status)
	return readyTry{finished: true, succeeded: exit == model.Exit{}, description: exittext.Describe(exit)}, nil
}
