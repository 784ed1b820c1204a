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
// The format is serial and states its counts in advance. So results are written in
// the planned order, and those that finish early are held back (in a temporary
// file, if there are many). A case that never ran is written as failed.
func NewTPSStream(w io.Writer) Sink { return newTPSStream(newBuffer(w)) }

type tpsStream struct {
	out   buffer
	tally Tally
	spool spool
	start time.Time

	programs []*tpsProgram
	byID     map[string]*tpsProgram
	// waiting holds the cases that have no final result yet.
	waiting map[model.CaseID][]*tpsCase
	// streaming says that the counts are known, so that writing can begin. If cases
	// may have any number of results, the counts are known only at the end.
	streaming, counted, ended bool
	// next indexes the program that is being written.
	next int
}

type tpsProgram struct {
	id    string
	cases []*tpsCase
	// opened says that tp-start has been written, and next counts the cases written.
	opened bool
	next   int
	end    time.Time
	bogus  string // why the program as a whole failed; "bogus" is ATF's term
}

type tpsCase struct {
	name       string
	start, end time.Time
	// records returns what follows tc-start, or the reason for a listing failure. It
	// is nil until there is a result. A retry may replace it until final is set.
	records       func() ([]byte, error)
	opened, final bool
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
		c := s.pendingCase(e.id)
		c.start, c.end = e.start, e.start.Add(e.occupied)
		c.records = func() ([]byte, error) {
			result, err := e.load()
			if err != nil {
				return nil, err
			}
			return tpsCaseRecords(result), nil
		}
		s.finalize(e.id, c)
	}
	return s.finish(r.finished().Time, choose(r.summary.Complete, "", r.incompleteText()))
}

func (s *tpsStream) Event(event model.Event) error {
	s.tally.record(event)
	switch event := event.(type) {
	case *model.RunStarted:
		s.header(event)
	case *model.RunPlanned:
		s.plan(event)
		s.streaming = event.Rounds == 1
	case *model.CaseStarted:
		if c := s.pendingCase(event.Case); c != nil && c.start.IsZero() {
			c.start = event.Start
		}
	case *model.CaseFinished:
		if err := s.addResult(&event.Result); err != nil {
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
		problem = incompletePrefix + problem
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

// pendingCase returns where a case's next result goes. It returns nil for an
// unplanned result once the counts are fixed.
func (s *tpsStream) pendingCase(id model.CaseID) *tpsCase {
	if len(s.waiting[id]) == 0 {
		if s.streaming {
			return nil
		}
		s.expect(id)
	}
	return s.waiting[id][0]
}

func (s *tpsStream) finalize(id model.CaseID, c *tpsCase) {
	c.final = true
	if s.waiting[id] = s.waiting[id][1:]; len(s.waiting[id]) == 0 {
		delete(s.waiting, id)
	}
}

func (s *tpsStream) addResult(r *model.Result) (err error) {
	c := s.pendingCase(r.Case)
	if c == nil {
		return fmt.Errorf("tps stream: %s has a result but was not planned", text.Line(r.Case.String()))
	}
	c.start, c.end = cmp.Or(c.start, r.Start), r.Start.Add(timeInSlot(r))
	records := tpsCaseRecords(r)
	c.records = func() ([]byte, error) { return records, nil }
	if !r.Retried {
		s.finalize(r.Case, c)
	}
	if err = s.advance(); err == nil && c.records != nil {
		c.records, err = s.spool.hold(records)
	}
	return err
}

// advance writes cases in order, up to the first that has no final result.
func (s *tpsStream) advance() error {
	if !s.streaming || len(s.programs) == 0 {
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
		// Hold back the last tp-end: it is the only record left that can say that the run is incomplete.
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
	reported := s.finalizeWaiting(end, cmp.Or(problem, "the run ended"))
	if problem != "" && !reported && !s.counted {
		s.programs = append(s.programs, &tpsProgram{id: "atfrun"})
	}
	s.streaming = true
	s.count()
	if err := s.advance(); err != nil {
		return err
	}
	if len(s.programs) > 0 {
		last := s.programs[len(s.programs)-1]
		s.openProgram(last, end)
		if !reported {
			last.bogus = cmp.Or(last.bogus, text.Line(problem))
		}
		s.closeProgram(last)
	}
	s.info("time.end", tpsDate(end))
	return s.out.Flush()
}

// finalizeWaiting makes the last attempt of each waiting case final. A case with
// no attempt gets a failure that says why, and the result reports whether any did.
func (s *tpsStream) finalizeWaiting(end time.Time, why string) (reported bool) {
	for id, cases := range s.waiting {
		for _, c := range cases {
			if c.final = true; c.records != nil {
				continue
			}
			reported, c.start, c.end = true, cmp.Or(c.start, end), end
			c.records = func() ([]byte, error) {
				return tpsCaseRecords(&model.Result{
					Attempt: model.Attempt{Case: id, Start: end},
					Outcome: model.Outcome{Verdict: model.Failed, Reason: "No result. " + why},
				}), nil
			}
		}
	}
	return reported
}
