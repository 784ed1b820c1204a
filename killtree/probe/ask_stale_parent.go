package probe

func staleParent() experiment {
	const (
		stale   outcome = "still names it"
		updated outcome = "no longer names it"
	)
	named := func(killParent bool) func(*lab) outcome {
		return func(l *lab) outcome {
			parent := l.start(plan{Name: "parent", Child: &plan{Name: "child"}})
			child := l.descendant("child")
			if killParent {
				l.kill(parent)
				l.reap(parent) // This frees its pid.
			}
			if l.parentOf(child) == parent.PID {
				return stale
			}
			return updated
		}
	}
	return experiment{
		name:        "stale-parent",
		question:    "Does a child still name its parent's pid once the parent is gone and the pid is free?",
		trial:       named(true),
		controlText: "A child names a parent that lives.",
		control:     named(false),
		controlWant: stale,
		meanings: map[outcome]string{
			stale:   "A stranger that is given the pid will seem to have this child. Accept a parent link only if the child is no older than the parent, and hold handles while walking.",
			updated: "A parent link never outlives the parent, so only a race between listing and killing can lead a walk to a stranger.",
		},
	}
}
