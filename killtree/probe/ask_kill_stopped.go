package probe

func killStopped() experiment {
	const (
		dies  outcome = "dies"
		stays outcome = "stays stopped"
	)
	return experiment{
		name:     "kill-stopped",
		question: "Does SIGKILL end a stopped process without SIGCONT?",
		trial: func(l *lab) outcome {
			p := l.start(plan{Name: "target"})
			l.freeze(p)
			l.signal(p, sigKill)
			if !l.reaches(p, dead) {
				return stays
			}
			l.reap(p)
			return dies
		},
		controlText: "A stopped process that is sent nothing stays stopped.",
		control: func(l *lab) outcome {
			p := l.start(plan{Name: "target"})
			l.freeze(p)
			if l.stays(p, stopped) {
				return stays
			}
			return "changes by itself"
		},
		controlWant: stays,
		meanings: map[outcome]string{
			dies:  "A frozen tree can be killed as it stands, and never runs another instruction.",
			stays: "Follow SIGKILL with SIGCONT, or a frozen tree stays for ever.",
		},
	}
}
