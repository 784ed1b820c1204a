package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/treewatch"
)

// fixtures knows, for one run, which fixtures are up, and ends each after its last case.
// A fixture is either a server, which a command starts once for the run, or what set-up
// cases leave running, which they make anew in each round.
type fixtures struct {
	runner *Runner

	// mu guards all that follows, and each fixture.
	mu     sync.Mutex
	byName map[string]*fixture
	// isLastRound says that a server is not needed again once its users are done.
	isLastRound bool
}

type fixture struct {
	// declared is nil for a fixture that cases set up.
	declared *model.Fixture
	trees    []*heldTree
	// users counts the cases of this round that have yet to release it.
	users int
	// isUsed says that a case which needs it or sets it up has begun.
	isUsed bool
	// startFailure is the outcome of the cases that need it, if it was not started or set up.
	startFailure *model.Outcome
	// record is set from the FixtureStarted event until the FixtureFinished event.
	record *model.FixtureFinished
}

// failure returns the outcome of the cases that need the fixture, or nil unless it has failed.
func (f *fixture) failure() *model.Outcome {
	failure := f.startFailure
	for _, tree := range f.trees {
		failure = cmp.Or(failure, tree.failure.Load())
	}
	return failure
}

func newFixtures(r *Runner, declared []model.Fixture) *fixtures {
	fs := &fixtures{runner: r, byName: map[string]*fixture{}}
	for i := range declared {
		fs.byName[declared[i].Name] = &fixture{declared: &declared[i]}
	}
	return fs
}

// checkNames refuses two servers whose directories would be in one variable. It also refuses a
// fixture that has both a command and a set-up case: nothing says which would go first, and
// the one is made once for the run and the other in each round.
func (fs *fixtures) checkNames(cases []model.Case) error {
	owners := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(fs.byName)) {
		variable := dirVariable(name)
		if other, isTaken := owners[variable]; isTaken {
			return fmt.Errorf("the fixtures %s and %s would share the variable %s: give one of them another name", other, name, variable)
		}
		owners[variable] = name
	}
	for i := range cases {
		for _, name := range cases[i].Program.Sharing.SetsUp {
			if fs.byName[name] != nil {
				return fmt.Errorf("the fixture %s has a command, and is also set up by %v: give one of them another name", name, cases[i].ID())
			}
		}
	}
	return nil
}

// needsOf returns the fixtures that a case needs. One that is never run needs none.
func needsOf(c *model.Case) []string {
	if c.ListFailure != nil {
		return nil
	}
	return c.Program.Sharing.Needs
}

func fixturesOf(c *model.Case) []string {
	return slices.Concat(c.Program.Sharing.SetsUp, c.Program.Sharing.CleansUp, needsOf(c))
}

func (fs *fixtures) beginRound(cases []model.Case, isLast bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.isLastRound = isLast
	maps.DeleteFunc(fs.byName, func(_ string, f *fixture) bool { return f.declared == nil })
	for i := range cases {
		for _, name := range fixturesOf(&cases[i]) {
			if fs.byName[name] == nil {
				fs.byName[name] = &fixture{}
			}
			fs.byName[name].users++
		}
	}
}

// find returns the first of the named fixtures that satisfies is, or nil.
func (fs *fixtures) find(names []string, is func(*fixture) bool) *fixture {
	if len(names) == 0 {
		return nil
	}
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, name := range names {
		if f := fs.byName[name]; is(f) {
			return f
		}
	}
	return nil
}

func (fs *fixtures) isUnstarted(name string) bool {
	return fs.find([]string{name}, func(f *fixture) bool { return f.declared != nil && len(f.trees) == 0 && f.startFailure == nil }) != nil
}

// isRequiredCleanup reports whether the case must run even if the run is stopped.
func (fs *fixtures) isRequiredCleanup(c *model.Case) bool {
	return fs.find(c.Program.Sharing.CleansUp, func(f *fixture) bool { return f.isUsed }) != nil
}

// hasFailed reports whether a fixture that the case needs is known to have failed.
func (fs *fixtures) hasFailed(c *model.Case) bool {
	return fs.find(needsOf(c), func(f *fixture) bool { return f.failure() != nil }) != nil
}

// markNotStarted breaks the cases of a server that is not started because the run has stopped.
func (fs *fixtures) markNotStarted(name string) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.byName[name].startFailure = new(broken(fmt.Sprintf("Fixture %s was not started, since the run was stopped", name)))
}

// start starts a server, and returns when it is ready or has failed. An error is the runner's own.
func (fs *fixtures) start(ctx context.Context, name string, jobSlot int, notify func(model.Event)) error {
	fs.mu.Lock()
	f := fs.byName[name]
	fs.mu.Unlock()
	s, err := fs.runner.newServer(f.declared)
	if err != nil {
		fs.markNotStarted(name)
		return fmt.Errorf("fixture %s: %w", name, err)
	}
	record := &model.FixtureFinished{FixtureStarted: model.FixtureStarted{Name: name, Start: time.Now(), Command: f.declared.Command}}
	notify(new(record.FixtureStarted))
	if s.start(ctx, jobSlot) {
		record.ReadyAfter = time.Since(record.Start)
	}
	record.Survivors, record.MayHaveSurvivors = s.result.Survivors, s.result.MayHaveSurvivors // of the ready command
	s.watch()
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f.record, f.trees = record, append(f.trees, s.heldTree)
	return nil
}

// eachNeededBy visits the fixtures that a case needs, under the lock.
func (fs *fixtures) eachNeededBy(c *model.Case, visit func(*fixture)) {
	fs.find(needsOf(c), func(f *fixture) bool {
		visit(f)
		return false
	})
}

// failureFor looks at the fixtures that a case needs. It returns the case's outcome if one
// has failed, and otherwise nil.
func (fs *fixtures) failureFor(c *model.Case) (failure *model.Outcome) {
	var trees []*heldTree
	fs.eachNeededBy(c, func(f *fixture) { trees = append(trees, f.trees...) })
	for _, tree := range trees {
		tree.check()
	}
	fs.eachNeededBy(c, func(f *fixture) { failure = cmp.Or(failure, f.failure()) })
	return failure
}

// errFixtureFailed is the cause that use gives a case's context.
var errFixtureFailed = errors.New("a fixture has failed")

// use calls run with the variables of the case's fixtures added. A fixture's failure ends the
// case, which could otherwise wait for it until its deadline.
func (fs *fixtures) use(ctx context.Context, c model.Case, run func(context.Context, model.Case) error) error {
	var trees []*heldTree
	fs.eachNeededBy(&c, func(f *fixture) { f.isUsed, trees = true, append(trees, f.trees...) })
	if len(trees) == 0 {
		return run(ctx, c)
	}
	whileAlive, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	program := *c.Program
	for _, tree := range slices.Backward(trees) {
		program.Env = slices.Concat(tree.variables, program.Env)
		defer context.AfterFunc(tree.alive, func() { cancel(errFixtureFailed) })()
	}
	c.Program = &program
	return run(whileAlive, c)
}

// overrideIfFailed gives a case that ran the outcome of a fixture that has failed meanwhile,
// unless the end of the run cut it short. ctx is the one from use.
func (fs *fixtures) overrideIfFailed(ctx context.Context, c *model.Case, result *model.Result) {
	if failure := fs.failureFor(c); failure != nil && (!result.Interrupted || errors.Is(context.Cause(ctx), errFixtureFailed)) {
		result.Outcome, result.Interrupted = *failure, false
	}
}

// beginSetUp is called before each attempt at a set-up case. It ends what an earlier try left.
func (fs *fixtures) beginSetUp(c *model.Case, notify func(model.Event)) {
	var started []*model.FixtureStarted
	var earlier *heldTree
	var record *model.FixtureFinished
	fs.mu.Lock()
	for _, name := range c.Program.Sharing.SetsUp {
		f := fs.byName[name]
		if f.isUsed = true; f.record == nil {
			f.record = &model.FixtureFinished{FixtureStarted: model.FixtureStarted{Name: name, Start: time.Now()}}
			started = append(started, new(f.record.FixtureStarted))
		}
		if i := slices.IndexFunc(f.trees, func(t *heldTree) bool { return t.setUp == c.ID() }); i >= 0 {
			earlier, record = f.trees[i], f.record
			f.trees = slices.Delete(f.trees, i, i+1)
		}
	}
	fs.mu.Unlock()
	for _, event := range started {
		notify(event)
	}
	if earlier != nil {
		fs.endTree(earlier, record, false)
	}
}

// hold keeps a set-up case's tree running until all the fixtures that it sets up have ended.
func (fs *fixtures) hold(c *model.Case, e *execution) {
	tree := newHeldTree(e, c.Program.Sharing.SetsUp...)
	tree.setUp, tree.needs = c.ID(), needsOf(c)
	tree.watch()
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, name := range c.Program.Sharing.SetsUp {
		fs.byName[name].trees = append(fs.byName[name].trees, tree)
	}
}

// release is called when a case has its final result of the round, or with nil if it will have
// none. It ends the fixtures that no other case needs. Their survivors are added to result,
// since only the results of cases decide the outcome of a run.
func (fs *fixtures) release(c *model.Case, result *model.Result) []*model.FixtureFinished {
	names := fixturesOf(c)
	if len(names) == 0 {
		return nil
	}
	if fs.finishSetUp(c, result) {
		names = names[:len(names)-len(needsOf(c))] // what it needs is released when its tree ends
	}
	over := fs.releaseEach(names)
	for _, record := range over {
		if result != nil && (record.Survivors.Count() > 0 || record.MayHaveSurvivors) {
			addSurvivors(result, &model.Result{Survivors: record.Survivors, MayHaveSurvivors: record.MayHaveSurvivors})
			result.Warnings = append(result.Warnings, fmt.Sprintf("its survivors include those of the fixture %s, whose last case it was", record.Name))
			fs.runner.options.forCase(*c).judgeSurvivors(result)
		}
	}
	return over
}

// finishSetUp notes what the case's result means for the fixtures that it sets up, and
// reports whether its tree is held.
func (fs *fixtures) finishSetUp(c *model.Case, result *model.Result) (isHeld bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, name := range c.Program.Sharing.SetsUp {
		f := fs.byName[name]
		isHeld = isHeld || slices.ContainsFunc(f.trees, func(t *heldTree) bool { return t.setUp == c.ID() })
		switch {
		case f.startFailure != nil:
		case result == nil:
			f.startFailure = new(broken(fmt.Sprintf("Fixture %s was not set up: %v did not run", name, c.ID())))
		case !result.Verdict.Good():
			f.startFailure = new(broken(fmt.Sprintf("Fixture %s was not set up: %v: %v: %s", name, c.ID(), result.Verdict, result.Reason)))
			f.startFailure.Details = lastLines(c.ID().String(), result.Stdout, result.Stderr)
		case f.record != nil:
			f.record.ReadyAfter = time.Since(f.record.Start)
		}
	}
	return isHeld
}

func (fs *fixtures) releaseEach(names []string) (over []*model.FixtureFinished) {
	for _, name := range names {
		fs.mu.Lock()
		f := fs.byName[name]
		f.users--
		isOver := f.users == 0 && (f.declared == nil || fs.isLastRound)
		fs.mu.Unlock()
		if isOver {
			over = append(over, fs.end(f)...)
		}
	}
	return over
}

// endAll ends the fixtures that are still up, as they are when a repeated run stops early.
func (fs *fixtures) endAll() (over []*model.FixtureFinished) {
	for _, name := range slices.Sorted(maps.Keys(fs.byName)) {
		over = append(over, fs.end(fs.byName[name])...)
	}
	return over
}

// end ends a fixture that no case is using, and then those that only its trees needed.
func (fs *fixtures) end(f *fixture) (over []*model.FixtureFinished) {
	fs.mu.Lock()
	record, failure := f.record, f.failure()
	trees := slices.DeleteFunc(f.trees, func(t *heldTree) bool {
		t.fixtures--
		return t.fixtures > 0
	})
	f.record, f.trees = nil, nil
	fs.mu.Unlock()
	if record == nil {
		return nil
	}
	if failure != nil {
		record.Failure = failure.Reason
	}
	var needs []string
	for _, tree := range slices.Backward(trees) {
		fs.endTree(tree, record, failure != nil)
		needs = append(needs, tree.needs...)
	}
	record.Duration = time.Since(record.Start)
	return append([]*model.FixtureFinished{record}, fs.releaseEach(needs)...)
}

// maxFixtureOutput is how much of the end of each of a server's streams is stored.
const maxFixtureOutput = 256 << 10

// endTree ends a tree, and adds its processes, usage and output to record.
func (fs *fixtures) endTree(tree *heldTree, record *model.FixtureFinished, hasFailed bool) {
	found := tree.end(hasFailed)
	fs.mu.Lock()
	defer fs.mu.Unlock()
	record.Ended, record.Survivors = treewatch.Merge(record.Ended, found.Ended), treewatch.Merge(record.Survivors, found.Survivors)
	record.MayHaveSurvivors = record.MayHaveSurvivors || found.MayHaveSurvivors
	record.Usage.CPU, record.Usage.PeakMemory = record.Usage.CPU+found.Usage.CPU, record.Usage.PeakMemory+found.Usage.PeakMemory
	record.Warnings, record.KeptDir = append(record.Warnings, found.Warnings...), cmp.Or(record.KeptDir, found.KeptDir)
	if tree.setUp == (model.CaseID{}) { // a set-up case has its output in its own result
		record.Stdout, record.Stderr = string(lastBytes(found.Stdout, maxFixtureOutput)), string(lastBytes(found.Stderr, maxFixtureOutput))
	}
}
