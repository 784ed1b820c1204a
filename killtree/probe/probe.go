// Package probe measures the kernel behaviour that a tree killer depends on.
//
// Each probe is an experiment on real processes, repeated, with a control run
// before every trial. It answers with what was observed, with "inconclusive"
// when the control failed or the trials disagreed, or with why it cannot run
// here. No answer is looked up by system.
//
// Besides the probes that have names there is the signal matrix: any signal, with any
// disposition, sent to a process in any state. [Options] says how to choose its cells.
//
// The processes are the calling program, forked or run again, so the program must
// call [Init] first. They end when the trial does, or when the caller dies.
// Where pid 1 reaps nothing, as in some containers, the orphans remain as zombies.
package probe

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// ErrUnknown is the error for a name that is neither among [Probes] nor a choice of cells.
var ErrUnknown = errors.New("unknown probe")

// A Probe is one question that [Run] can put to the kernel.
type Probe struct {
	Name     string `json:"name"`
	Question string `json:"question"`
}

// Probes lists every named probe, including those that cannot run on this system.
func Probes() []Probe {
	var probes []Probe
	for _, e := range catalogue() {
		probes = append(probes, Probe{e.name, e.question})
	}
	return probes
}

// catalogue has one line for each experiment; each is in an ask_*.go file.
//
// To add one, copy ask_stale_parent.go and list the new function here. Its trial is a
// series of calls on a [lab], which starts processes that behave as a [plan] says, keeps
// the timeline and cleans up. The file needs no build tag. The package's tests run every
// experiment in this list.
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
	// needs, if set, says without running anything what the system lacks.
	needs func() error

	// trial makes one observation. If the lab has failed, its outcome is ignored.
	trial func(*lab) outcome
	// meanings says what each outcome means for a tree killer. A cell has none.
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

func (e experiment) check() error {
	if e.needs == nil {
		return nil
	}
	return e.needs()
}

// choose returns the named experiments in the order given, or the whole catalogue.
func choose(names []string, cores *coreDumps) ([]experiment, error) {
	if len(names) == 0 {
		return catalogue(), nil
	}
	var chosen []experiment
	seen := map[string]bool{}
	for _, name := range names {
		named, err := experimentsNamed(name, cores)
		if err != nil {
			return nil, err
		}
		for _, e := range named {
			if !seen[e.name] {
				seen[e.name], chosen = true, append(chosen, e)
			}
		}
	}
	return chosen, nil
}

func experimentsNamed(name string, cores *coreDumps) ([]experiment, error) {
	if !namesCells(name) {
		all := catalogue()
		at := slices.IndexFunc(all, func(e experiment) bool { return e.name == name })
		if at < 0 {
			return nil, unknownProbe(name, all)
		}
		return all[at : at+1], nil
	}
	cells, err := chooseCells(name)
	var named []experiment
	for _, c := range cells {
		named = append(named, c.experiment(cores))
	}
	return named, err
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
		similar = slices.Concat(every, []string{wholeMatrix, "or a cell such as TERM/default/stopped"})
	}
	return fmt.Errorf("%w %q: choose from %s", ErrUnknown, name, strings.Join(similar, ", "))
}
