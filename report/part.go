package report

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/journal"
	"github.com/atfrun/atfrun/report/internal/text"
)

// maxSlots caps the slot numbers of an untrusted run, so that their sums cannot overflow.
const maxSlots = 1 << 16

// A part is one of the stored runs that a [Run] merges. It is only an index:
// results stay on disk until a report needs them.
type part struct {
	dir    string
	reader *journal.Reader

	started  model.RunStarted
	plan     *model.RunPlanned
	finished *model.RunFinished
	latest   time.Time // the latest time in the journal
	slots    int
	// firstSlot numbers this part's slots after those of the parts before it.
	firstSlot int

	entries  []*entry
	retrying map[caseRound]*entry
	running  map[caseRound]model.Attempt
	warnings []string
	// fixtures are in the order of their starts. fixturesUp has those that have not ended, by name.
	fixtures   []*storedFixture
	fixturesUp map[string]*storedFixture

	damage      *journal.DamageError // the first
	damageCount int
	lostOutput  int
}

// An entry locates the attempts of one case in one round.
type entry struct {
	caseRound
	caseSummary
	part *part
	// attempts are in order, so the last is the one that counts.
	attempts           []journal.Position
	start              time.Time
	duration, occupied time.Duration
	cpu                time.Duration
	peakMemory         uint64
	subtests           subtestCounts
}

func openPart(dir string) (*part, error) {
	if info, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("no stored run at %s: %w", dir, errors.Unwrap(err))
	} else if !info.IsDir() {
		if filepath.Base(dir) != journal.EventsFile {
			return nil, fmt.Errorf("%s is not a stored run: want a directory that holds %s", dir, journal.EventsFile)
		}
		dir = filepath.Dir(dir)
	}
	reader, err := journal.Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a stored run: it holds no %s; to merge the runs below it, name each one", dir, journal.EventsFile)
	} else if err != nil {
		return nil, err
	}
	p := &part{dir: dir, reader: reader, retrying: map[caseRound]*entry{}, running: map[caseRound]model.Attempt{}, fixturesUp: map[string]*storedFixture{}}
	for record, err := range reader.Records() {
		if damage, ok := errors.AsType[*journal.DamageError](err); ok {
			p.damage = cmp.Or(p.damage, damage)
			p.damageCount++
		} else if err != nil {
			reader.Close()
			return nil, err
		} else {
			p.index(record)
		}
	}
	return p, nil
}

func (p *part) index(record journal.Record) {
	switch event := record.Event.(type) {
	case *model.RunStarted:
		if p.plan != nil || p.finished != nil {
			p.damage = cmp.Or(p.damage, &journal.DamageError{Line: record.Line, Cause: errors.New("a second run starts there")})
			p.damageCount++
			return
		}
		p.started = *event
		p.noteTime(event.Time)
	case *model.RunPlanned:
		p.plan = cmp.Or(p.plan, event)
	case *model.CaseStarted:
		p.running[caseRoundOf(event.Attempt)] = event.Attempt
		p.noteAttempt(event.Attempt, 0)
	case *model.CaseSlow:
		p.noteAttempt(event.Attempt, event.Elapsed)
	case *model.CaseFinished:
		p.indexResult(&event.Result, record.At)
		if p.reader.LostOutput(record) {
			p.lostOutput++
		}
	case *model.FixtureStarted:
		p.indexFixtureStart(event)
	case *model.FixtureFinished:
		p.indexFixtureEnd(event)
	case *model.Warning:
		p.warnings = append(p.warnings, event.Text)
	case *model.RunFinished:
		p.finished = cmp.Or(p.finished, event)
		p.noteTime(event.Time)
	}
}

func (p *part) indexResult(r *model.Result, at journal.Position) {
	key := caseRoundOf(r.Attempt)
	e := p.retrying[key]
	if e == nil {
		e = &entry{caseRound: key, part: p}
		p.entries = append(p.entries, e)
	}
	e.caseSummary, e.attempts = e.after(r), append(e.attempts, at)
	e.start, e.duration, e.occupied = r.Start, r.Duration, timeInSlot(r)
	e.cpu, e.peakMemory = max(e.cpu, r.Usage.CPU), max(e.peakMemory, r.Usage.PeakMemory)
	e.subtests = countSubtests(r)
	p.noteAttempt(r.Attempt, e.occupied)
	delete(p.running, key)
	if r.Retried {
		p.retrying[key] = e
	} else {
		delete(p.retrying, key)
	}
}

// timeInSlot returns how long an attempt held its job slot, even if the result has only its body's time.
func timeInSlot(r *model.Result) time.Duration { return max(r.Occupied, r.Duration) }

// noteAttempt extends the part's slots and time to cover an attempt that has run for d.
func (p *part) noteAttempt(a model.Attempt, d time.Duration) {
	p.slots = max(p.slots, p.slot(a)-p.firstSlot+1)
	p.noteTime(a.Start.Add(d))
}

func (p *part) noteTime(moment time.Time) {
	if moment.After(p.latest) && moment.UTC().Year() < 9999 { // the last year that JSON can hold
		p.latest = moment
	}
}

// slot returns an attempt's slot among those of all parts.
func (p *part) slot(a model.Attempt) int { return p.firstSlot + min(max(a.Slot, 0), maxSlots-1) }

func (p *part) shard() model.Shard {
	if p.plan == nil {
		return model.Shard{}
	}
	return p.plan.Shard
}

// notRun returns the planned cases that have no result in any round.
func (p *part) notRun() []model.CaseID {
	if p.plan == nil {
		return nil
	}
	done := make(map[model.CaseID]bool, len(p.entries))
	for _, e := range p.entries {
		done[e.id] = true
	}
	return slices.DeleteFunc(slices.Clone(p.plan.Cases), func(id model.CaseID) bool { return done[id] })
}

// problems say why the part is incomplete, given how many results it lacks.
func (p *part) problems(missing int) []string {
	var problems []string
	switch problem := endingProblem(p.finished, missing); {
	case p.finished == nil && p.reader.InProgress:
		problems = append(problems, "the run is still in progress")
	case problem != "":
		problems = append(problems, problem)
	case p.plan == nil:
		problems = append(problems, "the journal does not say what was to run")
	}
	// A torn last line is expected in a run that was cut off, which is reported above.
	if p.damage != nil && (!p.damage.Torn || p.finished != nil) {
		problem := p.damage.Error()
		if p.damageCount > 1 {
			problem += " (and " + text.Count(p.damageCount-1, "more line") + ")"
		}
		problems = append(problems, problem)
	}
	return problems
}

// load returns the attempt that counts.
func (e *entry) load() (*model.Result, error) { return e.loadAttempt(len(e.attempts) - 1) }

func (e *entry) loadAttempt(index int) (*model.Result, error) {
	result, err := e.part.reader.Result(e.attempts[index])
	if err != nil {
		return nil, err
	}
	result.Slot = e.part.slot(result.Attempt)
	return result, nil
}

// eachEarlier visits the attempts before the one that counts.
func (e *entry) eachEarlier(visit func(*model.Result)) error {
	for index := range len(e.attempts) - 1 {
		result, err := e.loadAttempt(index)
		if err != nil {
			return err
		}
		visit(result)
	}
	return nil
}
