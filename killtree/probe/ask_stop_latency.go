package probe

import "time"

func stopLatency() experiment {
	const (
		late outcome = "not yet stopped"
		done outcome = "already stopped"
	)
	look := func(l *lab, p *process) outcome {
		if l.state(p) == stopped {
			return done
		}
		return late
	}
	return experiment{
		name:     "stop-latency",
		question: "Has a busy process stopped by the time that sending SIGSTOP returns, and how long does it take?",
		needs:    needSignals,
		race:     late,
		measures: "from SIGSTOP until every thread is seen stopped",
		trial: func(l *lab) outcome {
			p := l.start(plan{Name: "target", Work: spinning})
			l.ensureThaw(p)
			l.sleep(l.window) // Let the thawer go back to sleep.
			sent := time.Now()
			l.signal(p, sigStop)
			first := look(l, p)
			if first == late {
				l.mustReach(p, stopped)
			}
			l.measured = time.Since(sent)
			return first
		},
		controlText: "A busy process that is sent nothing does not look stopped.",
		control: func(l *lab) outcome {
			return look(l, l.start(plan{Name: "target", Work: spinning}))
		},
		controlWant: late,
		meanings: map[outcome]string{
			late: "Sending SIGSTOP only asks for a stop. Wait, with a deadline, until the stop can be seen.",
			done: "The stop had always taken hold by the first look. A look takes time too, so this is no proof that it must.",
		},
	}
}
