package probe

func forkInHandler() experiment {
	const (
		outlives outcome = "the child survives"
		dies     outcome = "the child dies"
	)
	tree := func(spawn spawnTime) plan {
		return plan{Name: "parent", Catch: sigTerm, ExitOnCatch: true, Spawn: spawn, Child: &plan{Name: "child", Default: sigTerm}}
	}
	return experiment{
		name:     "fork-in-handler",
		question: "Does SIGTERM to a process group reach a child that is forked in answer to it?",
		needs:    needSignals,
		trial: func(l *lab) outcome {
			parent := l.start(tree(onCatch))
			l.signalGroup(parent, sigTerm)
			l.mustHear("parent", saysCaught)
			l.mustReach(parent, dead)
			if l.hears("child", saysReady) && l.survives(l.descendant("child")) {
				return outlives
			}
			return dies
		},
		controlText: "A child that was forked before the signal dies of it.",
		control: func(l *lab) outcome {
			parent := l.start(tree(atStart))
			child := l.descendant("child")
			l.signalGroup(parent, sigTerm)
			if l.reaches(child, dead) {
				return dies
			}
			return outlives
		},
		controlWant: dies,
		meanings: map[outcome]string{
			outlives: "A signal reaches only the processes that exist when it is sent, and a handler can leave an orphan behind. After a grace period, find the tree afresh.",
			dies:     "The signal reached a process that was born after it was sent, so a handler cannot leave a child behind in its group.",
		},
	}
}
