// Package probe measures the kernel behaviour that a tree killer depends on.
//
// Each probe is an experiment on real processes, repeated, with a control run
// before every trial. It answers with what was observed, with "inconclusive"
// when the control failed or the trials disagreed, or with why it cannot run
// here. No answer is looked up by system.
//
// The processes are the calling program, run again, so the program must call
// [Init] first. They end when the trial does, or when the caller dies.
package probe

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// ErrUnknown is the error for a name that is not among [Probes].
var ErrUnknown = errors.New("unknown probe")

// A Probe is one question that [Run] can put to the kernel.
type Probe struct {
	Name     string `json:"name"`
	Question string `json:"question"`
}

// Probes lists every probe, including those that cannot run on this system.
func Probes() []Probe {
	var probes []Probe
	for _, e := range catalogue() {
		probes = append(probes, Probe{e.name, e.question})
	}
	return probes
}

// catalogue has one line for each experiment; each is in an ask_*.go file.
func catalogue() []experiment {
	return []experiment{
		termStoppedDefault(),
		termStoppedHandler(),
		killStopped(),
		stopLatency(),
		forkPastStop(),
		forkPastGroupKill(),
		forkAfterCont(),
		forkInHandler(),
		thawOwnGroup(),
		thawUnhandled(),
		thawLeadersGroup(),
		thawSessionGroup(),
		orphanAdopter(),
		orphanSubreaper(),
		staleParent(),
		signalZombie(),
		signalZombieGroup(),
		pipeHeldOpen(),
		jobAssignRace(),
		jobNested(),
		jobKillOnClose(),
		jobBreakaway(),
	}
}

// An outcome is what one trial observed, worded as an answer to the question.
type outcome string

// An experiment compiles on every system. Where the lab lacks something that
// it uses, the lab says so and the probe is reported as unavailable.
type experiment struct {
	name, question string

	// trial makes one observation. If the lab has failed, its outcome is ignored.
	trial func(*lab) outcome
	// meanings says what each outcome means for a tree killer.
	meanings map[outcome]string

	// control differs from trial in the one thing that is asked about. Unless it gives
	// controlWant every time, the result is inconclusive.
	control     func(*lab) outcome
	controlWant outcome
	controlText string

	// race is an outcome that depends on timing, so seeing it once makes it the answer.
	// Otherwise all trials must agree.
	race outcome
	// pauses are taken in turn as lab.pause, and counted separately.
	pauses []time.Duration
	// measures names what trial stores in lab.measured, if anything.
	measures string
}

// choose returns the named experiments in the order given, or all of them.
func choose(names []string) ([]experiment, error) {
	all := catalogue()
	if len(names) == 0 {
		return all, nil
	}
	var chosen []experiment
	for n, name := range names {
		at := slices.IndexFunc(all, func(e experiment) bool { return e.name == name })
		if at < 0 {
			return nil, unknownProbe(name, all)
		}
		if !slices.Contains(names[:n], name) {
			chosen = append(chosen, all[at])
		}
	}
	return chosen, nil
}

func unknownProbe(name string, all []experiment) error {
	var every, similar []string
	for _, e := range all {
		every = append(every, e.name)
		if strings.Contains(e.name, strings.ToLower(name)) {
			similar = append(similar, e.name)
		}
	}
	if similar == nil {
		similar = every
	}
	return fmt.Errorf("%w %q: choose from %s", ErrUnknown, name, strings.Join(similar, ", "))
}
