package probe

const (
	accepted outcome = "succeeds"
	noSuch   outcome = "fails with ESRCH"
	denied   outcome = "fails with EPERM"
)

func signalZombie() experiment {
	c := cell{sigKill, byDefault, asZombie}
	return experiment{
		name:        "signal-zombie",
		question:    "What does sending a signal to a zombie return?",
		needs:       needSignals,
		trial:       func(l *lab) outcome { return signalOutcome(c.send(l, nil).killErr) },
		controlText: "Once it is reaped, the null signal fails with ESRCH.",
		control: func(l *lab) outcome {
			t := l.startTarget(c, nil)
			defer t.close()
			l.reap(t.process)
			return signalOutcome(l.trySignal(t.process, sigNull))
		},
		controlWant: noSuch,
		meanings: map[outcome]string{
			accepted: "Success says that the pid is taken, not that the process lives. A loop that signals until it fails never ends; read the state instead.",
			noSuch:   "ESRCH does not mean that the pid is free: a zombie may still hold it.",
			denied:   "EPERM may mean that the process is dead. Read its state before you report it as a survivor.",
		},
	}
}

func signalZombieGroup() experiment {
	zombies := func(l *lab) (leader, member *process) {
		leader = l.start(plan{Name: "leader"})
		member = l.start(plan{Name: "member", group: leader.PID})
		l.signalGroup(leader, sigKill)
		l.mustReach(leader, dead)
		l.mustReach(member, dead)
		return leader, member
	}
	return experiment{
		name:     "signal-zombie-group",
		question: "What does sending a signal to a process group of zombies return?",
		needs:    needSignals,
		trial: func(l *lab) outcome {
			leader, _ := zombies(l)
			return signalOutcome(l.trySignalGroup(leader, sigKill))
		},
		controlText: "Once they are reaped, the null signal fails with ESRCH.",
		control: func(l *lab) outcome {
			leader, member := zombies(l)
			l.reap(member)
			l.reap(leader)
			return signalOutcome(l.trySignalGroup(leader, sigNull))
		},
		controlWant: noSuch,
		meanings: map[outcome]string{
			accepted: "Success does not say that anyone in the group lives. To learn that the group is gone, list it.",
			noSuch:   "ESRCH says that nobody in the group lives, though zombies may still hold its number.",
			denied:   "EPERM may mean that the kill is complete. List the group before you report a failure.",
		},
	}
}

func signalOutcome(err error) outcome {
	if err == nil {
		return accepted
	}
	return outcome("fails with " + errnoName(err))
}
