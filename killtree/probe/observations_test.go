package probe

import (
	"errors"
	"slices"
	"testing"
	"time"
)

// scripted gives the outcomes in turn, without any process.
func scripted(outcomes ...outcome) func(*lab) outcome {
	n := -1
	return func(*lab) outcome {
		n++
		return outcomes[n%len(outcomes)]
	}
}

func failing(err error) func(*lab) outcome {
	return func(l *lab) outcome {
		l.fail(err)
		return "ignored"
	}
}

func TestConclusions(t *testing.T) {
	for name, c := range map[string]struct {
		control, trial func(*lab) outcome
		race           outcome
		answer, reason string
		trials         int
	}{
		"agreement":      {scripted("ok"), scripted("a"), "", "a", "", 4},
		"disagreement":   {scripted("ok"), scripted("a", "a", "a", "b"), "", "inconclusive", "the trials disagreed", 4},
		"one sighting":   {scripted("ok"), scripted("a", "a", "b", "a"), "b", "b", "", 4},
		"no sighting":    {scripted("ok"), scripted("a"), "b", "a", "", 4},
		"wrong control":  {scripted("ok", "ok", "odd"), scripted("b"), "b", "inconclusive", `the control gave "odd", not "ok"`, 2},
		"broken control": {failing(errors.New("no pids")), scripted("a"), "", "inconclusive", "the control failed: no pids", 0},
		"broken trial":   {scripted("ok"), failing(errors.New("no pids")), "", "inconclusive", "no pids", 0},
		"unavailable":    {failing(unavailable("no jobs")), scripted("a"), "", cannotRun, "no jobs", 0},
	} {
		t.Run(name, func(t *testing.T) {
			e := experiment{control: c.control, controlWant: "ok", trial: c.trial, race: c.race}
			r := e.run(t.Context(), nil, Options{Trials: 4})
			if r.Answer != c.answer || r.Reason != c.reason || r.Trials != c.trials {
				t.Errorf("got %q (%q) after %d trials", r.Answer, r.Reason, r.Trials)
			}
		})
	}
}

func TestPausesAreCountedApart(t *testing.T) {
	e := experiment{control: scripted("ok"), controlWant: "ok", race: "b", trial: scripted("a", "b", "a", "a"), pauses: []time.Duration{0, time.Second}}
	got := e.run(t.Context(), nil, Options{Trials: 6}).Observed
	want := []Count{{"no pause", "a", 3}, {"a pause of 1s", "a", 1}, {"a pause of 1s", "b", 2}}
	if !slices.Equal(got, want) {
		t.Errorf("observed %v, want %v", got, want)
	}
}

func TestTiming(t *testing.T) {
	next := 21 * time.Millisecond
	e := experiment{control: scripted("ok"), controlWant: "ok", measures: "it", trial: func(l *lab) outcome {
		next -= time.Millisecond
		l.measured = next
		return "a"
	}}
	if got, want := *e.run(t.Context(), nil, Options{Trials: 20}).Timing, (Timing{"it", 10, 19, 20}); got != want {
		t.Errorf("timing %v, want %v", got, want)
	}
}
