//go:build darwin || freebsd || netbsd

package scope

import "errors"

// Check returns why this system cannot offer one single strategy.
func Check(one Strategy) error {
	switch one {
	case Reaper:
		return errors.New("it needs the subreapers of Linux")
	case Cgroup:
		return errors.New("cgroups exist only on Linux")
	case Job:
		return errNoJobs
	}
	return nil
}

// Strongest returns the best combination that works here.
func Strongest(bool) Strategy { return Group | Walk | Marker }

func (s *Scope) newMechanism(one Strategy, tag string) (mechanism, error) {
	return s.newPortableMechanism(one, tag)
}

// SweepCgroup has nothing to do on these systems.
func SweepCgroup(string) {}
