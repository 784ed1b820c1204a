package probe

import "fmt"

// jobLimits are the flags of a Windows job object, with Windows's values.
type jobLimits uint32

const (
	noLimits        jobLimits = 0
	allowsBreakaway jobLimits = 0x800
	killsOnClose    jobLimits = 0x2000
)

type job struct {
	name   string
	handle jobHandle
	open   bool
}

func (j *job) close() {
	if j.open {
		j.open = false
		j.handle.close()
	}
}

func (l *lab) newJob(name string, limits jobLimits) *job {
	j := &job{name: name}
	if l.ok() {
		var err error
		j.handle, err = createJob(limits)
		j.open = err == nil
		l.jobs = append(l.jobs, j)
		l.fail(err)
	}
	return j
}

func (l *lab) assign(j *job, p *process) {
	if err := l.tryAssign(j, p); err != nil {
		l.fail(fmt.Errorf("assigning %s to %s: %w", p.name, j.name, err))
	}
}

// tryAssign returns the system's error, for experiments that ask about it.
func (l *lab) tryAssign(j *job, p *process) error {
	if !l.ok() {
		return nil
	}
	l.log.note(p.name, "← assign to %s", j.name)
	err := j.handle.assign(p.handle)
	if err != nil {
		l.log.note(p.name, "is refused: %v", err)
	}
	return err
}

func (l *lab) terminate(j *job) {
	if l.ok() {
		l.log.note(j.name, "← terminate")
		l.fail(j.handle.terminate())
	}
}

func (l *lab) closeJob(j *job) {
	l.note(j.name, "← close its only handle")
	j.close()
}

// childOutlivesJob terminates a job that holds the parent, and looks at the child.
func (l *lab) childOutlivesJob(j *job, parent, child *process) bool {
	l.terminate(j)
	l.mustReach(parent, dead)
	return l.survives(child)
}
