package scope

import (
	"errors"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
)

// Check returns why this system cannot offer one single strategy.
func Check(one Strategy) error {
	switch one {
	case Group:
		return errors.New("a process group on Windows only directs Ctrl-Break, and can be neither listed nor killed (choose job)")
	case Marker:
		return errors.New("it needs the sessions of Unix (choose job)")
	case Reaper:
		return errors.New("it needs the subreapers of Linux (choose job)")
	case Cgroup:
		return errors.New("cgroups exist only on Linux (choose job)")
	case Job:
		job, err := kernel.NewJob()
		if err != nil {
			return err
		}
		return job.Close()
	}
	return nil
}

// Strongest returns the best combination that works here.
func Strongest(bool) Strategy {
	if Check(Job) != nil {
		return Walk
	}
	return Job
}

func (s *Scope) newMechanism(one Strategy, _ string) (mechanism, error) {
	switch one {
	case Walk:
		return parentLinks{}, nil
	case Job:
		return &jobObject{}, nil
	default:
		return nil, Check(one)
	}
}
