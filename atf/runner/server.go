package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

// A server is the tree of a [model.Fixture]. It is alive while its command runs or, if that
// has exited with 0, while any process that it started does.
type server struct {
	*execution
	declared *model.Fixture
	// variables are for its commands and its cases.
	variables []string
	// child is nil if the command could not be started.
	child *killtree.Child

	// alive ends when the server has failed, and after onFailure has been told.
	alive     context.Context
	markDead  context.CancelFunc
	onFailure func(model.Outcome)

	stopWatching func()
}

const (
	defaultReadyLimit = time.Minute
	// The pause between two tries of the ready command grows from the first to the second.
	minReadyPause, maxReadyPause = 10 * time.Millisecond, 250 * time.Millisecond
	// daemonCheckInterval is how often a server is looked for, since no event tells of a daemon's exit.
	daemonCheckInterval = 250 * time.Millisecond
	// exitNewsLimit is how long a command that has vanished is given to report its status.
	exitNewsLimit = time.Second
)

func (r *Runner) newServer(declared *model.Fixture, onFailure func(model.Outcome)) (*server, error) {
	options := r.options
	if declared.Grace != nil {
		options.Grace = *declared.Grace
	}
	e, err := r.newFixtureExecution(&options, r.takeHeldSlot(), declared)
	if err != nil {
		return nil, err
	}
	s := &server{execution: e, declared: declared, onFailure: onFailure, stopWatching: func() {}}
	s.variables = append([]string{dirVariable(declared.Name) + "=" + e.files.WorkDir()}, declared.Env...)
	s.alive, s.markDead = context.WithCancel(context.Background())
	return s, nil
}

func (r *Runner) newFixtureExecution(options *Options, slot int, declared *model.Fixture) (*execution, error) {
	// A claim that lasted would make every case count as one that had company.
	claim := r.monitor.Begin(model.CaseID{Name: declared.Name})
	defer claim.End()
	e, err := r.newExecution(options, claim, slot, &model.Program{Dir: declared.Dir}, nil, &model.Result{})
	if err == nil {
		e.slot.dropLimitsUnless(killtree.Limits{})
	}
	return e, err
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
	if s.child, err = s.startCommand(s.slot, s.declared.Command); err != nil {
		s.fail("could not be started: " + err.Error())
		return false
	}
	if len(s.declared.Ready) > 0 && !s.awaitReady(ctx, jobSlot) || !s.check() {
		return false
	}
	watching, stop := context.WithCancel(s.alive)
	var watcher sync.WaitGroup
	watcher.Go(func() { s.watch(watching) })
	s.stopWatching = func() {
		stop()
		watcher.Wait()
	}
	return true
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
	last := readyTry{ending: "did not finish"}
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
	s.fail(fmt.Sprintf("was not ready after %v: its ready command %s", limit, last.ending), last.output...)
	return false
}

// A readyTry is how the ready command ended once.
type readyTry struct {
	finished, succeeded bool
	ending              string
	output              []string
}

// tryReady runs the ready command as a tree of its own. In the server's tree it would stay
// as a zombie under most strategies, and hundreds of tries would use up the processes.
func (s *server) tryReady(ctx context.Context, jobSlot int) (try readyTry, err error) {
	e, err := s.runner.newFixtureExecution(&Options{OutputLimit: s.options.OutputLimit}, jobSlot, s.declared)
	if err != nil {
		return try, err
	}
	defer e.releaseFiles(false)
	child, err := s.startCommand(e.slot, s.declared.Ready)
	if err != nil {
		return try, err
	}
	// A ready command may well wait for ever on a server that has died.
	isHopeless := func() bool { return e.hasTooMuchOutput() || !s.check() }
	stop, _ := treewatch.Watch{Done: child.Done(), Interrupt: ctx.Done(), HasTooMuchOutput: isHopeless}.Wait(&s.runner.clock, s.runner.clock.Now())
	try.ending = "did not finish"
	if stop == treewatch.Exited {
		status, err := child.Wait()
		exit := treewatch.ExitOf(status)
		try.finished, try.succeeded, try.ending = true, err == nil && exit == model.Exit{}, describeExit(exit)
	}
	e.endTree(step{stop: treewatch.Interrupt})
	addSurvivors(s.result, e.result)
	try.output = lastLines("its ready command", e.slot.stdout.Output(), e.slot.stderr.Output())
	return try, nil
}

func describeExit(exit model.Exit) string {
	if exit.Signal != 0 {
		return fmt.Sprintf("received signal %d", exit.Signal)
	}
	return fmt.Sprintf("exited with code %d", exit.Code)
}

// watch returns when the server has died, or ctx has ended.
func (s *server) watch(ctx context.Context) {
	for exited := s.child.Done(); ; {
		select {
		case <-ctx.Done():
			return
		case <-exited:
			exited = nil
		case <-time.After(daemonCheckInterval):
		}
		if exited == nil || s.hasTooMuchOutput() {
			s.check()
		}
	}
}

// check reports whether the server is alive, and fails it if it is not. It asks the kernel,
// since news of a death that a case has just caused may still be on its way.
func (s *server) check() bool {
	if s.alive.Err() != nil {
		return false
	}
	if cause := s.causeOfDeath(); cause != "" {
		s.fail("died: " + cause)
	} else if s.hasTooMuchOutput() {
		s.fail(fmt.Sprintf("wrote more than %v bytes of output", s.options.OutputLimit))
	}
	return s.alive.Err() == nil
}

// causeOfDeath returns "" for a server that is alive, or that cannot be looked at.
func (s *server) causeOfDeath() string {
	running, listErr := s.slot.supervisor.Processes()
	running = slices.DeleteFunc(running, func(p proclist.Process) bool { return p.State >= proclist.Exiting })
	if slices.ContainsFunc(running, func(p proclist.Process) bool { return p.PID == s.child.PID() }) {
		return ""
	}
	select {
	case <-s.child.Done():
	case <-time.After(exitNewsLimit):
		return ""
	}
	switch status, err := s.child.Wait(); {
	case err != nil:
		return err.Error()
	case treewatch.ExitOf(status) != model.Exit{}:
		return "its command " + describeExit(treewatch.ExitOf(status))
	case listErr != nil || len(running) > 0 || s.hasLeftovers():
		return ""
	}
	return "its command exited with code 0, and nothing that it started is running"
}

// hasLeftovers is the careful look, which also finds a daemon in the midst of its double fork.
func (s *server) hasLeftovers() bool {
	defer s.runner.clock.BlockPause()()
	leftovers, err := s.slot.supervisor.Leftovers()
	_ = s.slot.supervisor.Resume() // if the supervisor has died, the next look says so
	return err == nil && len(leftovers) > 0
}

// fail breaks the server's cases. Only the first call counts.
func (s *server) fail(what string, details ...string) {
	outcome := broken(fmt.Sprintf("Fixture %s %s", s.declared.Name, what))
	outcome.Details = append(lastLines("the fixture", s.slot.stdout.Output(), s.slot.stderr.Output()), details...)
	s.onFailure(outcome)
	s.markDead()
}
