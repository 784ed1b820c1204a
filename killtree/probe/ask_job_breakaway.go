package probe

func jobBreakaway() experiment {
	const (
		refused outcome = "the start is refused"
		inside  outcome = "it starts inside the job"
		escapes outcome = "it escapes"
	)
	breakAway := func(limits jobLimits) func(*lab) outcome {
		return func(l *lab) outcome {
			j := l.newJob("job", limits)
			parent := l.start(plan{Name: "parent", Spawn: onRequest, Child: &plan{Name: "child", Place: outsideJob}})
			l.assign(j, parent)
			l.requestChild(parent)
			l.waitUntil(startTimeout, func() bool { return l.heard("parent", saysRefused) || l.heard("child", saysReady) })
			switch {
			case l.heard("parent", saysRefused):
				return refused
			case l.childOutlivesJob(j, parent, l.descendant("child")):
				return escapes
			}
			return inside
		}
	}
	return experiment{
		name:        "job-breakaway",
		question:    "What happens to a child that asks to break away from a job which does not allow it?",
		needs:       needJobs,
		trial:       breakAway(noLimits),
		controlText: "It escapes from a job that allows it.",
		control:     breakAway(allowsBreakaway),
		controlWant: escapes,
		meanings: map[outcome]string{
			refused: "Nothing can leave such a job. The price is that a test which asks to break away gets \"access denied\".",
			inside:  "Nothing can leave such a job, and a test that asks to is not told so.",
			escapes: "A job does not hold a process that asks to leave. Add a walk to find it.",
		},
	}
}
