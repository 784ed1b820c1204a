package probe

const (
	delivered outcome = "delivered"
	held      outcome = "held until SIGCONT"
	lost      outcome = "lost"
)

func termStoppedDefault() experiment {
	e := termStopped(byDefault, dies)
	e.name = "term-stopped-default"
	e.controlText = "A running process dies of the same signal."
	return e
}

func termStoppedHandler() experiment {
	e := termStopped(handled, handlerRuns)
	e.name = "term-stopped-handler"
	e.controlText = "A running process runs the same handler."
	return e
}

// termStopped asks when SIGTERM has its effect, in two cells of the matrix.
func termStopped(d disposition, acts effect) experiment {
	send := func(to targetState) func(*lab) outcome {
		return func(l *lab) outcome {
			switch h := (cell{sigTerm, d, to}).send(l, nil); {
			case h.has(acts, atOnce):
				return delivered
			case h.has(acts, afterCont):
				return held
			case h.has(discarded, atOnce), h.has(discarded, afterCont):
				return lost
			default:
				return h.outcome()
			}
		}
	}
	return experiment{
		question:    cell{sigTerm, d, whileStopped}.question(),
		needs:       needSignals,
		trial:       send(whileStopped),
		control:     send(whileRunning),
		controlWant: delivered,
		meanings: map[outcome]string{
			delivered: "SIGTERM acts on a frozen process, so a tree does not stay frozen once it is sent. Finish listing before you send it.",
			held:      "SIGTERM does nothing to a frozen tree until SIGCONT, which also lets the tree run again. Be polite before the freeze, and end a frozen tree with SIGKILL.",
			lost:      "SIGTERM is wasted on a frozen tree. Send it only to running processes, and end a frozen tree with SIGKILL.",
		},
	}
}
