package probe

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// unavailable is the error of a lab that was asked for what the system lacks.
type unavailable string

func (u unavailable) Error() string { return string(u) }

// impossible is the error of a cell that no system can have.
type impossible string

func (i impossible) Error() string { return string(i) }

// The answers of a Result that is Unavailable.
const (
	cannotRun   = "cannot run here"
	cannotExist = "cannot exist"
)

// unforeseen is the meaning of an outcome for which the experiment has none.
const unforeseen = "This outcome was not foreseen. Read the timeline before you rely on it."

// An observationSet collects an experiment's observations, and makes a Result of them.
type observationSet struct {
	experiment
	control   Control
	trials    []observation // without their timelines
	timelines map[outcome][]Event
	last      []Event
	err       error
}

// addControl and addTrial report whether the experiment should continue.
func (s *observationSet) addControl(o observation) bool {
	s.control.Trials++
	s.control.Timeline = o.timeline
	switch {
	case o.err != nil:
		s.err = fmt.Errorf("the control failed: %w", o.err)
	case o.outcome != s.controlWant:
		s.err = fmt.Errorf("the control gave %q, not %q", o.outcome, s.controlWant)
	default:
		s.control.Passed++
	}
	return s.err == nil
}

func (s *observationSet) addTrial(o observation) bool {
	s.last, s.err = o.timeline, o.err
	if o.err != nil {
		return false
	}
	if s.timelines == nil {
		s.timelines = map[outcome][]Event{}
	}
	if _, seen := s.timelines[o.outcome]; !seen {
		s.timelines[o.outcome] = o.timeline
	}
	o.timeline = nil
	s.trials = append(s.trials, o)
	return true
}

func (s *observationSet) result() Result {
	r := Result{Probe: Probe{s.name, s.question}}
	if lack := unavailable(""); errors.As(s.err, &lack) {
		r.Status, r.Answer, r.Reason = Unavailable, cannotRun, string(lack)
		return r
	}
	if why := impossible(""); errors.As(s.err, &why) {
		r.Status, r.Answer, r.Reason = Unavailable, cannotExist, string(why)
		return r
	}
	control := s.control
	control.Description = s.controlText
	r.Trials, r.Observed, r.Timing, r.Control = len(s.trials), s.counts(), s.timing(), &control

	answer, err := s.answer()
	if err != nil {
		r.Status, r.Answer, r.Reason, r.Timeline = Inconclusive, "inconclusive", err.Error(), s.last
		return r
	}
	r.Status, r.Answer, r.Timeline = Answered, string(answer), s.timelines[answer]
	if s.meanings != nil {
		r.Meaning = cmp.Or(s.meanings[answer], unforeseen)
	}
	return r
}

func (s *observationSet) answer() (outcome, error) {
	if s.err != nil {
		return "", s.err
	}
	if _, seen := s.timelines[s.race]; seen {
		return s.race, nil
	}
	if len(s.timelines) != 1 {
		return "", errors.New("the trials disagreed")
	}
	return s.trials[0].outcome, nil
}

// counts groups the trials by pause, and then by outcome.
func (s *observationSet) counts() []Count {
	trials := slices.Clone(s.trials)
	slices.SortFunc(trials, func(a, b observation) int {
		return cmp.Or(cmp.Compare(a.pause, b.pause), cmp.Compare(a.outcome, b.outcome))
	})
	var counts []Count
	for n, o := range trials {
		if n == 0 || o.pause != trials[n-1].pause || o.outcome != trials[n-1].outcome {
			counts = append(counts, Count{Condition: s.condition(o.pause), Outcome: string(o.outcome)})
		}
		counts[len(counts)-1].Trials++
	}
	return counts
}

func (s *observationSet) condition(pause time.Duration) string {
	switch {
	case s.pauses == nil:
		return ""
	case pause == 0:
		return "no pause"
	}
	return "a pause of " + pause.String()
}

func (s *observationSet) timing() *Timing {
	if s.measures == "" || len(s.trials) == 0 {
		return nil
	}
	var samples []time.Duration
	for _, o := range s.trials {
		samples = append(samples, o.measured)
	}
	slices.Sort(samples)
	// The nearest rank, so that every figure is one that was measured.
	percentile := func(p int) float64 { return milliseconds(samples[(p*len(samples)+99)/100-1]) }
	return &Timing{Of: s.measures, MedianMS: percentile(50), P95MS: percentile(95), MaxMS: percentile(100)}
}
