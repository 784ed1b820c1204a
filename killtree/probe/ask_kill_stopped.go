package probe

func killStopped() experiment {
	const (
		killed outcome = "dies"
		stays  outcome = "stays stopped"
	)
	c := cell{sigKill, byDefault, whileStopped}
	return experiment{
		name:     "kill-stopped",
		question: "Does SIGKILL end a stopped process without SIGCONT?",
		needs:    needSignals,
		trial: func(l *lab) outcome {
			h := c.send(l, nil)
			if h.has(dies, afterCont) {
				return stays
			}
			return h.outcome()
		},
		controlText: "A stopped process that is sent nothing stays stopped.",
		control:     func(l *lab) outcome { return c.sendNothing(l).outcome() },
		controlWant: noEffect,
		meanings: map[outcome]string{
			killed: "A frozen tree can be killed as it stands, and never runs another instruction.",
			stays:  "Follow SIGKILL with SIGCONT, or a frozen tree stays for ever.",
		},
	}
}
