package probe

func orphanAdopter() experiment {
	const (
		first     outcome = "pid 1"
		subreaper outcome = "another process"
		nobody    outcome = "nobody"
	)
	adopter := func(killParent bool) func(*lab) outcome {
		return func(l *lab) outcome {
			parent := l.start(plan{Name: "parent", Child: &plan{Name: "child"}})
			child := l.descendant("child")
			if killParent {
				l.kill(parent)
				l.reap(parent)
			}
			now := l.parentOf(child)
			switch now {
			case parent.PID, 0:
				return nobody
			case 1:
				return first
			}
			return subreaper
		}
	}
	return experiment{
		name:        "orphan-adopter",
		question:    "Who adopts a process whose parent has died?",
		trial:       adopter(true),
		controlText: "Nobody adopts a child whose parent lives.",
		control:     adopter(false),
		controlWant: nobody,
		meanings: map[outcome]string{
			first:     "An orphan's parent link no longer leads to its tree, so a walk cannot find it. It takes a subreaper, a cgroup or other evidence.",
			subreaper: "A subreaper (on FreeBSD, a reaper) above this program, such as a service manager, takes the orphans. A walk from the root cannot find them, but a subreaper of one's own can.",
			nobody:    "An orphan has no living parent, so a walk from the root cannot reach it. It takes a container such as a job.",
		},
	}
}
