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

// unforeseen is the meaning of an outcome for which the experiment has none.
const unforeseen = "This outcome was not foreseen. Read the timeline before you rely on it."

// A tally draws the conclusion from an experiment's observations.
type tally struct {
	experiment
	control   Control
	trials    []observation // without their timelines
	timelines map[outcome][]Event
	last      []Event
	err       error
}

// addControl and addTrial report whether it is worth going on.
func (t *tally) addControl(o observation) bool {
	t.control.Trials++
	t.control.Timeline = o.timeline
	switch {
	case o.err != nil:
		t.err = fmt.Errorf("the control failed: %w", o.err)
	case o.outcome != t.expect:
		t.err = fmt.Errorf("the control gave %q, not %q", o.outcome, t.expect)
	default:
		t.control.Passed++
	}
	return t.err == nil
}

func (t *tally) addTrial(o observation) bool {
	t.last, t.err = o.timeline, o.err
	if o.err != nil {
		return false
	}
	if t.timelines == nil {
		t.timelines = map[outcome][]Event{}
	}
	if _, seen := t.timelines[o.outcome]; !seen {
		t.timelines[o.outcome] = o.timeline
	}
	o.timeline = nil
	t.trials = append(t.trials, o)
	return true
}

func (t *tally) result() Result {
	r := Result{Probe: Probe{t.name, t.question}}
	if lack := unavailable(""); errors.As(t.err, &lack) {
		r.Status, r.Answer, r.Reason = Unavailable, "cannot run here", string(lack)
		return r
	}
	control := t.control
	control.Description = t.controlIs
	r.Trials, r.Observed, r.Timing, r.Control = len(t.trials), t.counts(), t.timing(), &control

	answer, err := t.answer()
	if err != nil {
		r.Status, r.Answer, r.Reason, r.Timeline = Inconclusive, "inconclusive", err.Error(), t.last
		return r
	}
	r.Status, r.Answer, r.Timeline = Answered, string(answer), t.timelines[answer]
	r.Meaning = cmp.Or(t.meanings[answer], unforeseen)
	return r
}

func (t *tally) answer() (outcome, error) {
	if t.err != nil {
		return "", t.err
	}
	if _, seen := t.timelines[t.race]; seen {
		return t.race, nil
	}
	if len(t.timelines) != 1 {
		return "", errors.New("the trials disagreed")
	}
	return t.trials[0].outcome, nil
}

// counts groups the trials by pause, and then by outcome.
func (t *tally) counts() []Count {
	trials := slices.Clone(t.trials)
	slices.SortFunc(trials, func(a, b observation) int {
		return cmp.Or(cmp.Compare(a.pause, b.pause), cmp.Compare(a.outcome, b.outcome))
	})
	var counts []Count
	for n, o := range trials {
		if n == 0 || o.pause != trials[n-1].pause || o.outcome != trials[n-1].outcome {
			counts = append(counts, Count{Condition: t.condition(o.pause), Outcome: string(o.outcome)})
		}
		counts[len(counts)-1].Trials++
	}
	return counts
}

func (t *tally) condition(pause time.Duration) string {
	switch {
	case t.pauses == nil:
		return ""
	case pause == 0:
		return "no pause"
	}
	return "a pause of " + pause.String()
}

func (t *tally) timing() *Timing {
	if t.measures == "" || len(t.trials) == 0 {
		return nil
	}
	var samples []time.Duration
	for _, o := range t.trials {
		samples = append(samples, o.measured)
	}
	slices.Sort(samples)
	// The nearest rank, so that every figure is one that was measured.
	percentile := func(p int) float64 { return milliseconds(samples[(p*len(samples)+99)/100-1]) }
	return &Timing{Of: t.measures, MedianMS: percentile(50), P95MS: percentile(95), MaxMS: percentile(100)}
}
