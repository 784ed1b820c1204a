package probe

func forkPastGroupKill() experiment {
	const (
		outlives outcome = "a child survives"
		allDie   outcome = "none seen"
	)
	return experiment{
		name:     "fork-past-group-kill",
		question: "Does a child survive one SIGKILL to the process group of a forking parent?",
		needs:    needSignals,
		race:     outlives,
		trial: func(l *lab) outcome {
			parent := l.startForker(plan{Name: "parent", Work: forkingSlowly})
			l.signalGroup(parent, sigKill)
			l.mustReach(parent, dead)
			l.waitUntil(eventTimeout, func() bool { return len(l.groupMembers(parent)) == 0 })
			if len(l.children(parent)) > 0 {
				return outlives
			}
			return allDie
		},
		controlText: "Children survive SIGKILL to the parent alone.",
		control: func(l *lab) outcome {
			parent := l.startForker(plan{Name: "parent", Work: forkingSlowly})
			l.signal(parent, sigKill)
			l.mustReach(parent, dead)
			if len(l.children(parent)) > 0 {
				return outlives
			}
			return allDie
		},
		controlWant: outlives,
		meanings: map[outcome]string{
			outlives: "A group signal can miss a child that is being forked. Repeat it until the group is seen to be empty.",
			allDie:   "A group signal reached even the child that was being forked. What it misses is a process that has left the group.",
		},
	}
}
