package probe

import "time"

func forkAfterCont() experiment {
	const (
		escapes  outcome = "a child escapes"
		complete outcome = "none seen"
	)
	freezeListAnd := func(end func(*lab, *process)) func(*lab) outcome {
		return func(l *lab) outcome {
			parent := l.startForker(plan{Name: "parent", Default: sigTerm, Work: forking})
			l.freeze(parent)
			listed := l.children(parent)
			end(l, parent)
			l.mustReach(parent, dead)
			if l.hasNewChild(parent, listed) {
				return escapes
			}
			return complete
		}
	}
	return experiment{
		name:     "fork-after-cont",
		question: "Can a frozen parent, whose children have been listed, fork another between SIGCONT and SIGTERM?",
		needs:    needSignals,
		race:     escapes,
		// The pauses imitate a killer that is descheduled between its two calls.
		pauses: []time.Duration{0, 100 * time.Microsecond, time.Millisecond, 20 * time.Millisecond},
		trial: freezeListAnd(func(l *lab, parent *process) {
			l.signal(parent, sigCont)
			l.sleep(l.pause)
			l.signal(parent, sigTerm)
		}),
		controlText: "A frozen parent that gets SIGKILL instead has no new child.",
		control:     freezeListAnd(func(l *lab, parent *process) { l.signal(parent, sigKill) }),
		controlWant: complete,
		meanings: map[outcome]string{
			escapes:  "Thawing a tree so that it can take SIGTERM undoes the freeze: the list is out of date at once. Never thaw; send SIGKILL.",
			complete: "No fork fitted into these pauses. A killer can be kept from the CPU for longer, so do not count on it.",
		},
	}
}
