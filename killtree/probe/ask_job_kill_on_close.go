package probe

func jobKillOnClose() experiment {
	const (
		die  outcome = "they die"
		stay outcome = "they survive"
	)
	populateAndClose := func(l *lab, limits jobLimits) (parent, child *process) {
		j := l.newJob("job", limits)
		parent = l.start(plan{Name: "parent", Spawn: onRequest, Child: &plan{Name: "child"}})
		l.assign(j, parent)
		l.requestChild(parent)
		child = l.descendant("child")
		l.closeJob(j)
		return parent, child
	}
	return experiment{
		name:     "job-kill-on-close",
		question: "What becomes of the processes in a kill-on-close job when its last handle is closed?",
		needs:    needJobs,
		trial: func(l *lab) outcome {
			parent, child := populateAndClose(l, killsOnClose)
			if !l.reaches(parent, dead) || !l.reaches(child, dead) {
				return stay
			}
			if end := l.reap(parent); end != nil && end.Success() {
				return die + ", with exit code 0"
			}
			return die
		},
		controlText: "They survive the closing of a job without that limit.",
		control: func(l *lab) outcome {
			parent, child := populateAndClose(l, noLimits)
			if l.survives(parent) && l.survives(child) {
				return stay
			}
			return die
		},
		controlWant: stay,
		meanings: map[outcome]string{
			die:                        "The tree ends with its runner, however the runner ends.",
			die + ", with exit code 0": "The tree ends with its runner, however the runner ends. It looks like a success, so never judge a kill by the exit code.",
			stay:                       "A runner that crashes leaves its trees running. It needs another process to watch over them.",
		},
	}
}
