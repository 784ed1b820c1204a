package probe

import "fmt"

// signal sends a signal to one fixture, and fails the lab if kill(2) fails.
func (l *lab) signal(p *process, s sig) {
	if err := l.trySignal(p, s); err != nil {
		l.fail(fmt.Errorf("%s to %s: %w", s, p.name, err))
	}
}

// signalGroup does the same for the process group that a root leads.
func (l *lab) signalGroup(leader *process, s sig) {
	if err := l.trySignalGroup(leader, s); err != nil {
		l.fail(fmt.Errorf("%s to the group of %s: %w", s, leader.name, err))
	}
}

// trySignal returns the kernel's error, for experiments that ask about it.
func (l *lab) trySignal(p *process, s sig) error {
	if !p.root && l.state(p) == dead {
		l.fail(fmt.Errorf("%s died before it could be sent %s", p.name, s))
	}
	if s == sigStop {
		l.ensureThaw(p)
	}
	return l.deliver(p, p.PID, s, "")
}

func (l *lab) trySignalGroup(leader *process, s sig) error {
	return l.deliver(leader, -leader.PID, s, " to its group")
}

func (l *lab) deliver(p *process, target int, s sig, scope string) error {
	_, err := s.number()
	l.fail(err)
	if p.reaped() && s != sigNull {
		l.fail(fmt.Errorf("%s has been reaped, so its pid may be a stranger's", p.name))
	}
	if !l.ok() {
		return nil
	}
	// Noted first, so that the signal precedes its effects in the timeline.
	l.log.note(p.name, "← %s%s", s, scope)
	if err = send(target, s); err != nil {
		l.log.note(p.name, "kill fails with %s", errnoName(err))
	}
	return err
}

// ensureThaw arranges for a process to get SIGCONT in the end, even if this program
// is killed. An experiment that times its SIGSTOP calls it beforehand.
func (l *lab) ensureThaw(p *process) {
	_, err := sigStop.number()
	if l.fail(err); l.ok() && !p.stopped {
		p.stopped = true
		l.fail(l.thawer.register(p.ID))
	}
}

// freeze sends SIGSTOP and waits until the process is stopped.
func (l *lab) freeze(p *process) {
	l.signal(p, sigStop)
	l.mustReach(p, stopped)
}

// kill ends one process, on any system, and waits until it is dead.
func (l *lab) kill(p *process) {
	if l.state(p) == dead {
		l.fail(fmt.Errorf("%s died before it could be killed", p.name))
	}
	if l.ok() {
		l.log.note(p.name, "← kill")
		l.fail(p.handle.Kill())
	}
	l.mustReach(p, dead)
}
