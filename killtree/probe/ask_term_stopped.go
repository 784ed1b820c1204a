package probe

import (
	"fmt"
	"syscall"
)

const (
	delivered outcome = "delivered"
	held      outcome = "held until SIGCONT"
	lost      outcome = "lost"
)

func termStoppedDefault() experiment {
	e := termStopped(plan{Name: "target", Default: sigTerm}, func(l *lab, p *process) bool {
		if l.state(p) != dead {
			return false
		}
		if end := l.reap(p); end != nil && end.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM {
			l.fail(fmt.Errorf("the target did not die of SIGTERM: %s", end))
		}
		return true
	})
	e.name = "term-stopped-default"
	e.question = "What becomes of SIGTERM sent to a stopped process that has the default action?"
	e.controlText = "A running process dies of the same signal."
	return e
}

func termStoppedHandler() experiment {
	e := termStopped(plan{Name: "target", Catch: sigTerm}, func(l *lab, p *process) bool {
		return l.heard(p.name, saysCaught)
	})
	e.name = "term-stopped-handler"
	e.question = "What becomes of SIGTERM sent to a stopped process that has a handler?"
	e.controlText = "A running process runs the same handler."
	return e
}

// termStopped is the experiment for one kind of target. acted reports whether
// SIGTERM has had its effect on the target.
func termStopped(target plan, acted func(*lab, *process) bool) experiment {
	return experiment{
		trial: func(l *lab) outcome {
			p := l.start(target)
			hasActed := func() bool { return acted(l, p) }
			l.freeze(p)
			l.signal(p, sigTerm)
			woke := l.watchFor("an effect of SIGTERM", func() bool { return hasActed() || l.state(p) != stopped })
			if woke && (p.reaped() || l.waitUntil(eventTimeout, hasActed)) {
				return delivered
			}
			l.signal(p, sigCont)
			if l.waitUntil(eventTimeout, hasActed) {
				l.state(p)
				return held
			}
			return lost
		},
		control: func(l *lab) outcome {
			p := l.start(target)
			l.signal(p, sigTerm)
			if l.waitUntil(eventTimeout, func() bool { return acted(l, p) }) {
				return delivered
			}
			return lost
		},
		controlWant: delivered,
		meanings: map[outcome]string{
			delivered: "SIGTERM acts on a frozen process, so a tree does not stay frozen once it is sent. Finish listing before you send it.",
			held:      "SIGTERM does nothing to a frozen tree until SIGCONT, which also lets the tree run again. Be polite before the freeze, and end a frozen tree with SIGKILL.",
			lost:      "SIGTERM is wasted on a frozen tree. Send it only to running processes, and end a frozen tree with SIGKILL.",
		},
	}
}
