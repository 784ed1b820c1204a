package probe

func orphanSubreaper() experiment {
	const (
		adopts outcome = "the subreaper"
		passes outcome = "another process"
	)
	adopter := func(subreaper bool) func(*lab) outcome {
		return func(l *lab) outcome {
			ancestor := l.start(plan{Name: "ancestor", Subreaper: subreaper,
				Child: &plan{Name: "parent", Place: ownSession, Child: &plan{Name: "child"}}})
			parent, child := l.descendant("parent"), l.descendant("child")
			l.kill(parent)
			if l.parentOf(child) == ancestor.PID {
				return adopts
			}
			return passes
		}
	}
	return experiment{
		name:        "orphan-subreaper",
		question:    "Who adopts an orphan in another session when an ancestor is a subreaper?",
		needs:       needSubreapers,
		trial:       adopter(true),
		controlText: "The same ancestor does not get it without being a subreaper.",
		control:     adopter(false),
		controlWant: passes,
		meanings: map[outcome]string{
			adopts: "No daemon leaves a subreaper's tree, so one subreaper for each command finds everything, without privileges.",
			passes: "The request to be a subreaper is accepted and has no effect. Do not rely on one here.",
		},
	}
}
