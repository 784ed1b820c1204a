package scope

import (
	"errors"
	"fmt"

	"github.com/atfrun/atfrun/killtree/internal/cgroup"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
)

// Check returns why this system cannot offer one single strategy. Whether there
// is a supervisor to be the reaper is the caller's question.
func Check(one Strategy) error {
	switch one {
	case Reaper:
		if kernel.Subreaper.Disabled() {
			return errDisabled
		}
		if err := kernel.CheckSubreaper(); err != nil {
			return fmt.Errorf("this kernel has no subreapers: %w", err)
		}
	case Cgroup:
		if kernel.Cgroups.Disabled() {
			return errDisabled
		}
		if err := cgroup.Check(); err != nil {
			return fmt.Errorf("%w (delegate a cgroup to this user, or choose reaper)", err)
		}
	case Job:
		return errNoJobs
	}
	return nil
}

var errDisabled = errors.New("it is turned off by " + kernel.DisableVariable)

// Strongest returns the best combination that works here.
func Strongest(supervised bool) Strategy {
	var best Strategy
	if cgroup.CheckDelegated() == nil && Check(Cgroup) == nil {
		best = Cgroup
	}
	switch {
	case supervised && Check(Reaper) == nil:
		return best | Reaper
	case best != 0:
		return best | Walk // for a process that moves itself out
	default:
		return Group | Walk | Marker
	}
}

func (s *Scope) newMechanism(one Strategy, tag string) (mechanism, error) {
	switch one {
	case Reaper:
		reaper, err := newSubreaper(s)
		if err != nil {
			return nil, err
		}
		s.reaper = reaper
		return reaper, nil
	case Cgroup:
		return &controlGroup{scope: s, tag: tag}, nil
	default:
		return s.newPortableMechanism(one, tag)
	}
}

// SweepCgroup ends and removes the cgroup of a scope whose process has died.
func SweepCgroup(tag string) { cgroup.Sweep(tag) }
