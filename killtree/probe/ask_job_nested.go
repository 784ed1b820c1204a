package probe

func jobNested() experiment {
	const (
		nests    outcome = "jobs nest"
		refused  outcome = "a second job is refused"
		shielded outcome = "the inner job shields it"
	)
	return experiment{
		name:     "job-nested",
		question: "Can a process in a job join a second one, and does ending the outer job then end it?",
		needs:    needJobs,
		trial: func(l *lab) outcome {
			outer, inner := l.newJob("outer", noLimits), l.newJob("inner", noLimits)
			parent := l.start(plan{Name: "parent", Spawn: onRequest, Child: &plan{Name: "child"}})
			l.assign(outer, parent)
			if l.tryAssign(inner, parent) != nil {
				return refused
			}
			l.requestChild(parent)
			child := l.descendant("child")
			l.terminate(outer)
			if l.reaches(parent, dead) && l.reaches(child, dead) {
				return nests
			}
			return shielded
		},
		controlText: "Ending the inner job spares a process that is only in the outer one.",
		control: func(l *lab) outcome {
			outer, inner := l.newJob("outer", noLimits), l.newJob("inner", noLimits)
			agent, target := l.start(plan{Name: "agent"}), l.start(plan{Name: "target"})
			l.assign(outer, agent)
			l.assign(outer, target)
			if l.tryAssign(inner, target) == nil {
				l.terminate(inner)
				l.mustReach(target, dead)
			}
			if l.survives(agent) {
				return "spared"
			}
			return "not spared"
		},
		controlWant: "spared",
		meanings: map[outcome]string{
			nests:    "A runner can give each case a job even inside a CI agent's job, and the agent can still end everything.",
			refused:  "Inside a CI agent's job a runner cannot use jobs of its own. It must fall back to a walk.",
			shielded: "A test that makes a job of its own escapes the runner's.",
		},
	}
}
