package probe

func forkPastStop() experiment {
	const (
		slips    outcome = "a child slips past"
		complete outcome = "none seen"
	)
	stopAndList := func(wait bool) func(*lab) outcome {
		return func(l *lab) outcome {
			parent := l.startForker(plan{Name: "parent", Work: forkingSlowly})
			l.signal(parent, sigStop)
			if wait {
				l.mustReach(parent, stopped)
			}
			listed := l.children(parent)
			l.mustReach(parent, stopped)
			l.sleep(5 * minSleep)
			if l.hasNewChild(parent, listed) {
				return slips
			}
			return complete
		}
	}
	return experiment{
		name:        "fork-past-stop",
		question:    "If children are listed right after SIGSTOP to a forking parent, does one appear later?",
		needs:       needSignals,
		race:        slips,
		trial:       stopAndList(false),
		controlText: "A list taken once the parent is seen stopped is complete.",
		control:     stopAndList(true),
		controlWant: complete,
		meanings: map[outcome]string{
			slips:    "A fork that is under way finishes in spite of SIGSTOP, so the textbook walk loses children. List them only once the parent is seen stopped.",
			complete: "No fork finished after the list was taken. That is no proof that none can: wait for the stop all the same.",
		},
	}
}
