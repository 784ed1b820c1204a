package probe

import "time"

func jobAssignRace() experiment {
	const (
		escapes   outcome = "a child escapes"
		contained outcome = "none seen"
	)
	judge := func(l *lab, j *job, parent *process) outcome {
		if l.childOutlivesJob(j, parent, l.descendant("child")) {
			return escapes
		}
		return contained
	}
	return experiment{
		name:     "job-assign-race",
		question: "If a process is assigned to a job after it has begun to run, can its child be outside the job?",
		needs:    needJobs,
		race:     escapes,
		// The pauses imitate a runner that is descheduled between its two calls.
		pauses: []time.Duration{0, 10 * time.Millisecond, 50 * time.Millisecond, 250 * time.Millisecond},
		trial: func(l *lab) outcome {
			j := l.newJob("job", noLimits)
			parent := l.launch(plan{Name: "parent", Child: &plan{Name: "child"}})
			l.sleep(l.pause)
			l.assign(j, parent)
			return judge(l, j, parent)
		},
		controlText: "A child that is started after the assignment dies with the job.",
		control: func(l *lab) outcome {
			j := l.newJob("job", noLimits)
			parent := l.start(plan{Name: "parent", Spawn: onRequest, Child: &plan{Name: "child"}})
			l.assign(j, parent)
			l.requestChild(parent)
			return judge(l, j, parent)
		},
		controlWant: contained,
		meanings: map[outcome]string{
			escapes:   "Assigning a process does not bring in the children that it has already. Create it suspended, assign it, and then resume it.",
			contained: "The assignment always came first. A runner can be kept from the CPU for longer, so create the process suspended all the same.",
		},
	}
}
