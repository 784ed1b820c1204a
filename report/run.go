package report

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/journal"
	"github.com/atfrun/atfrun/report/internal/text"
)

// A Run is a stored run, or several merged, as they were when they were opened.
type Run struct {
	opened []*part
	parts  []*part // opened, without the duplicates
	merged bool    // more than one run was opened
	// entries are in the order of their cases' IDs, and then of their rounds.
	entries []*entry
	notRun  []model.CaseID
	// unmatched are the filters that selected nothing, sorted.
	unmatched []string
	summary   Summary
	// problems say why the run is incomplete.
	problems []string
	// warnings are those found while reading, not those stored in a journal.
	warnings []string
}

// Open reads the runs in dirs as one. An unfinished or damaged run, or a missing or
// doubled shard, is not an error: the result is incomplete, and [Run.Problems] says why.
func Open(dirs ...string) (*Run, error) {
	if len(dirs) == 0 {
		return nil, ErrNoRuns
	}
	r := &Run{merged: len(dirs) > 1}
	for _, dir := range dirs {
		p, err := openPart(dir)
		if err != nil {
			r.Close()
			return nil, err
		}
		r.opened = append(r.opened, p)
	}
	r.merge()
	slots := 0
	for _, p := range r.parts {
		p.firstSlot = slots
		slots += p.slots
		r.include(p)
	}
	slices.SortStableFunc(r.entries, func(a, b *entry) int { return a.id.Compare(b.id) })
	slices.SortFunc(r.notRun, model.CaseID.Compare)
	r.unmatched = distinct(r.unmatched)
	r.summary.Complete, r.summary.UnmatchedFilters = len(r.problems) == 0, len(r.unmatched)
	return r, nil
}

func (r *Run) include(p *part) {
	r.entries = append(r.entries, p.entries...)
	for _, e := range p.entries {
		r.summary.add(e.caseSummary)
	}
	notRun := p.notRun()
	r.notRun = append(r.notRun, notRun...)
	missing := len(notRun)
	if p.plan != nil {
		missing = max(missing, expectedResults(p.plan)-len(p.entries))
		r.unmatched = append(r.unmatched, p.plan.Unmatched...)
	}
	r.summary.NotRun = min(r.summary.NotRun+missing, maxResults)
	for _, problem := range p.problems(missing) {
		if r.merged {
			problem = p.dir + ": " + problem
		}
		r.problems = append(r.problems, problem)
	}
	if p.lostOutput > 0 {
		r.warnings = append(r.warnings, fmt.Sprintf("%s: %s is missing or cut short, so the output of %s is lost",
			p.dir, journal.OutputFile, text.Count(p.lostOutput, "attempt")))
	}
}

// Close releases the run's files.
func (r *Run) Close() error {
	var err error
	for _, p := range r.opened {
		err = errors.Join(err, p.reader.Close())
	}
	r.opened = nil
	return err
}

// Summary returns the run's counts.
func (r *Run) Summary() Summary { return r.summary }

// Problems says why the run is incomplete; it is empty for a complete run.
// The text may come from the journal, so pass it through [Printable].
func (r *Run) Problems() []string { return slices.Clone(r.problems) }

// InProgress reports whether the run, or one of those merged, was still going.
func (r *Run) InProgress() bool {
	return slices.ContainsFunc(r.parts, func(p *part) bool { return p.finished == nil && p.reader.InProgress })
}

// Started returns how the run began. For merged runs it describes the first,
// with the earliest time and the jobs of all.
func (r *Run) Started() model.RunStarted {
	started := r.parts[0].started
	for _, p := range r.parts[1:] {
		if started.Time.IsZero() {
			started = p.started
			continue
		}
		started.Jobs += p.started.Jobs
		if !p.started.Time.IsZero() && p.started.Time.Before(started.Time) {
			started.Time = p.started.Time
		}
	}
	return started
}

// Elapsed returns the time from the run's start to its last recorded event.
func (r *Run) Elapsed() time.Duration {
	start := r.Started().Time
	if start.IsZero() {
		return 0
	}
	return max(r.finished().Time.Sub(start), 0)
}

// finished returns the closing event of the whole run, and builds one if none fits.
func (r *Run) finished() *model.RunFinished {
	latest := slices.MaxFunc(r.parts, func(a, b *part) int { return a.latest.Compare(b.latest) }).latest
	if r.summary.Complete {
		return &model.RunFinished{Time: latest, Ending: model.Completed}
	}
	// If stopping early is the only problem, the stored event already says so.
	if stored := r.parts[0].finished; !r.merged && stored != nil && stored.Ending != model.Completed && len(r.problems) == 1 {
		return stored
	}
	return &model.RunFinished{Time: latest, Ending: model.Aborted, Reason: strings.Join(r.problems, "; ")}
}

// Failed returns the cases that ended badly in any round, sorted.
func (r *Run) Failed() []model.CaseID {
	var failed []model.CaseID
	for _, e := range r.entries {
		if !e.verdict.Good() {
			failed = append(failed, e.id)
		}
	}
	return slices.Compact(failed)
}

// NotRun returns the planned cases that have no result, sorted.
func (r *Run) NotRun() []model.CaseID { return slices.Clone(r.notRun) }

// Timings returns, for each case, the longest time that it held a job slot in any round.
func (r *Run) Timings() map[model.CaseID]time.Duration {
	timings := make(map[model.CaseID]time.Duration, len(r.entries))
	for _, e := range r.entries {
		timings[e.id] = max(timings[e.id], e.occupied)
	}
	return timings
}

// Results yields the attempts that count, with their output, in the order of
// their cases' IDs: those with one of the verdicts, or all if none is given.
func (r *Run) Results(verdicts ...model.Verdict) iter.Seq2[*model.Result, error] {
	return func(yield func(*model.Result, error) bool) {
		for _, e := range r.entries {
			if len(verdicts) > 0 && !slices.Contains(verdicts, e.verdict) {
				continue
			}
			if result, err := e.load(); !yield(result, err) || err != nil {
				return
			}
		}
	}
}

// unfinished returns the attempts that began and have no result.
func (r *Run) unfinished() []model.Attempt {
	var attempts []model.Attempt
	for _, p := range r.parts {
		for _, attempt := range p.running {
			attempt.Slot = p.slot(attempt)
			attempts = append(attempts, attempt)
		}
	}
	slices.SortFunc(attempts, compareAttempts)
	return attempts
}

func compareAttempts(a, b model.Attempt) int {
	return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Slot, b.Slot), a.Case.Compare(b.Case), cmp.Compare(a.Round, b.Round))
}

// allWarnings returns the stored warnings, and then those found while reading. Before
// them comes one about survivors, since some formats have no other place to mention them.
func (r *Run) allWarnings() []string {
	var warnings []string
	if n := r.summary.WithSurvivors; n > 0 {
		warnings = append(warnings, "processes of "+text.Count(n, "case")+" could not be killed, and may still be running")
	}
	for _, p := range r.parts {
		warnings = append(warnings, p.warnings...)
	}
	return append(warnings, r.warnings...)
}
