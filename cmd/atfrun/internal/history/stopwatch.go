package history

import (
	"maps"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/caseorder"
)

// A Stopwatch is the sink that times a run's cases. Close adds the times to the estimates
// that the user's store keeps for the suite.
type Stopwatch struct {
	file    estimatesFile
	earlier caseorder.Estimates

	// measured leaves out the short cases that have no estimate, which are most of a huge suite.
	measured caseorder.Estimates
	// ranToEnd holds those of them whose time is more than a lower bound.
	ranToEnd map[model.CaseID]bool
	total    time.Duration
}

// NewStopwatch reads the estimates of the suite at root.
func NewStopwatch(root string) *Stopwatch {
	file := estimatesFileOf(root)
	return &Stopwatch{file: file, earlier: file.read(), measured: caseorder.Estimates{}, ranToEnd: map[model.CaseID]bool{}}
}

// Earlier returns how long the cases took in earlier runs.
func (s *Stopwatch) Earlier() caseorder.Estimates { return s.earlier }

// Measured returns the longest attempt of each case in this run, and the time of all attempts together.
func (s *Stopwatch) Measured() (each caseorder.Estimates, total time.Duration) {
	return s.measured, s.total
}

// Event implements [report.Sink].
func (s *Stopwatch) Event(event model.Event) error {
	r, ok := event.(*model.CaseFinished)
	if !ok {
		return nil
	}
	s.total += r.Occupied
	if r.Occupied >= caseorder.ShortCase || s.earlier[r.Case] > 0 {
		s.measured[r.Case] = max(s.measured[r.Case], r.Occupied)
		// A case that was skipped, failed or was interrupted may take longer once it passes.
		if r.Verdict.Good() && r.Verdict != model.Skipped {
			s.ranToEnd[r.Case] = true
		}
	}
	return nil
}

// Close implements [report.Sink]. It never fails, since a run does without estimates.
func (s *Stopwatch) Close() error {
	if len(s.measured) == 0 {
		return nil
	}
	estimates := s.file.read() // again, since another run may have ended meanwhile
	for id, took := range s.measured {
		if s.ranToEnd[id] || took > estimates[id] {
			estimates[id] = took
		}
	}
	maps.DeleteFunc(estimates, func(_ model.CaseID, took time.Duration) bool { return took < caseorder.ShortCase })
	_ = s.file.write(estimates)
	return nil
}
