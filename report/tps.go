package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// NewTPSStream returns a sink that writes what atf-run does: the
// application/X-atf-tps stream, version 3, which atf-report reads.
//
// The format is serial and states its counts in advance. So results are written
// in the planned order, those that come early being held back (in a temporary
// file, if they are many), and a case that never ran is written as failed.
func NewTPSStream(w io.Writer) Sink { return newTPSStream(newBuffer(w)) }

type tpsStream struct {
	out   buffer
	tally Tally
	spool spool
	start time.Time

	programs []*tpsProgram
	byID     map[string]*tpsProgram
	// waiting holds the places of the results that are yet to come.
	waiting map[model.CaseID][]*tpsCase
	// flowing says that the counts are known, so that writing can begin. They
	// are not until the end if cases may have any number of results.
	flowing, counted, ended bool
	// next indexes the program that is being written.
	next int
}

type tpsProgram struct {
	id    string
	cases []*tpsCase
	// opened says that tp-start is out, and next how many cases are.
	opened bool
	next   int
	end    time.Time
	bogus  string
}

type tpsCase struct {
	name       string
	start, end time.Time
	// rest returns what follows tc-start; for a listing failure, its reason.
	// It is nil until there is a result, which is final once settled is set.
	rest            func() ([]byte, error)
	opened, settled bool
}

func newTPSStream(out buffer) *tpsStream {
	out.put(tpsHeader)
	return &tpsStream{out: out, byID: map[string]*tpsProgram{}, waiting: map[model.CaseID][]*tpsCase{}}
}

func (r *Run) writeTPS(out buffer) error {
	s := newTPSStream(out)
	started := r.Started()
	s.header(&started)
	s.plan(r.plan())
	for _, e := range r.entries {
		c := s.place(e.id)
		c.start, c.end = e.start, e.start.Add(e.occupied)
		c.rest = func() ([]byte, error) {
			result, err := e.load()
			if err != nil {
				return nil, err
			}
			return tpsRest(result), nil
		}
		s.settle(e.id, c)
	}
	return s.finish(r.finished().Time, choose(r.summary.Complete, "", r.incompleteText()))
}

func (s *tpsStream) Event(event model.Event) error {
	s.tally.take(event)
	switch event := event.(type) {
	case *model.RunStarted:
		s.header(event)
	case *model.RunPlanned:
		s.plan(event)
		s.flowing = event.Rounds == 1
	case *model.CaseStarted:
		if c := s.place(event.Case); c != nil && c.start.IsZero() {
			c.start = event.Start
		}
	case *model.CaseFinished:
		if err := s.take(&event.Result); err != nil {
			return err
		}
	case *model.RunFinished:
		return s.Close()
	}
	return cmp.Or(s.advance(), s.out.Flush())
}

func (s *tpsStream) Close() error {
	if s.ended {
		return nil
	}
	end, problem := time.Now(), s.tally.problem()
	if s.tally.finished != nil {
		end = s.tally.finished.Time
	}
	if problem != "" {
		problem = incompleteLead + problem
	}
	return errors.Join(s.finish(end, problem), s.spool.close())
}

func (s *tpsStream) plan(plan *model.RunPlanned) {
	for _, id := range plan.Cases {
		s.expect(id)
	}
	if len(plan.Unmatched) > 0 {
		s.programs = append(s.programs, &tpsProgram{id: "atfrun", bogus: text.Line(unmatchedText(distinct(plan.Unmatched)))})
	}
}

func (s *tpsStream) expect(id model.CaseID) {
	program := s.byID[id.Program]
	if program == nil {
		program = &tpsProgram{id: id.Program}
		s.byID[id.Program], s.programs = program, append(s.programs, program)
	}
	c := &tpsCase{name: id.Name}
	program.cases, s.waiting[id] = append(program.cases, c), append(s.waiting[id], c)
}

// place returns where a case's next result goes, or nil if it is too late to make room.
func (s *tpsStream) place(id model.CaseID) *tpsCase {
	if len(s.waiting[id]) == 0 {
		if s.flowing {
			return nil
		}
		s.expect(id)
	}
	return s.waiting[id][0]
}

func (s *tpsStream) settle(id model.CaseID, c *tpsCase) {
	c.settled = true
	if s.waiting[id] = s.waiting[id][1:]; len(s.waiting[id]) == 0 {
		delete(s.waiting, id)
	}
}

func (s *tpsStream) take(r *model.Result) (err error) {
	c := s.place(r.Case)
	if c == nil {
		return fmt.Errorf("tps stream: %s has a result but was not planned", text.Line(r.Case.String()))
	}
	c.start, c.end = cmp.Or(c.start, r.Start), r.Start.Add(max(r.Occupied, r.Duration))
	rest := tpsRest(r)
	c.rest = func() ([]byte, error) { return rest, nil }
	if !r.Retried {
		s.settle(r.Case, c)
	}
	if err = s.advance(); err == nil && c.rest != nil {
		c.rest, err = s.spool.hold(rest)
	}
	return err
}

// advance writes all that is known, up to the first gap.
func (s *tpsStream) advance() error {
	if !s.flowing || len(s.programs) == 0 {
		return nil
	}
	s.count()
	for ; s.next < len(s.programs); s.next++ {
		program := s.programs[s.next]
		for ; program.next < len(program.cases); program.next++ {
			if done, err := s.writeCase(program, program.cases[program.next]); !done {
				return err
			}
		}
		// The last tp-end waits: it is the one place left to say that the run is incomplete.
		if s.next == len(s.programs)-1 {
			break
		}
		s.openProgram(program, s.start) // it may have no case
		s.closeProgram(program)
	}
	return nil
}

// finish ends the stream. problem says why the run is incomplete, if it is.
func (s *tpsStream) finish(end time.Time, problem string) error {
	s.ended = true
	told := s.failUnsettled(end, cmp.Or(problem, "the run ended"))
	if problem != "" && !told && !s.counted {
		s.programs = append(s.programs, &tpsProgram{id: "atfrun"})
	}
	s.flowing = true
	s.count()
	if err := s.advance(); err != nil {
		return err
	}
	if len(s.programs) > 0 {
		last := s.programs[len(s.programs)-1]
		s.openProgram(last, end)
		if !told {
			last.bogus = cmp.Or(last.bogus, text.Line(problem))
		}
		s.closeProgram(last)
	}
	s.info("time.end", tpsDate(end))
	return s.out.Flush()
}

// failUnsettled gives each case that still waits its last attempt's result, or
// a failure that says why there is none. It reports whether it made one up.
func (s *tpsStream) failUnsettled(end time.Time, why string) (told bool) {
	for id, cases := range s.waiting {
		for _, c := range cases {
			if c.settled = true; c.rest != nil {
				continue
			}
			told, c.start, c.end = true, cmp.Or(c.start, end), end
			c.rest = func() ([]byte, error) {
				return tpsRest(&model.Result{
					Attempt: model.Attempt{Case: id, Start: end},
					Outcome: model.Outcome{Verdict: model.Failed, Reason: "No result. " + why},
				}), nil
			}
		}
	}
	return told
}
