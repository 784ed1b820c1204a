package probe

const (
	thawed outcome = "runs again"
	hungUp outcome = "dies"
	frozen outcome = "stays frozen"
)

func thawOwnGroup() experiment {
	return thawExperiment("thaw-own-group",
		"Does killing a frozen parent thaw its frozen child, which has a process group of its own and handles SIGHUP?",
		plan{Name: "parent", Place: ownSession, Child: &plan{Name: "child", Place: ownGroup, Catch: sigHup}})
}

func thawUnhandled() experiment {
	return thawExperiment("thaw-unhandled",
		"What does killing a frozen parent do to its frozen child, which has a process group of its own and no handler for SIGHUP?",
		plan{Name: "parent", Place: ownSession, Child: &plan{Name: "child", Place: ownGroup, Default: sigHup}})
}

// The grandparent's session makes sure that the child's adopter is outside it.
func thawLeadersGroup() experiment {
	return thawExperiment("thaw-leaders-group",
		"Does killing a frozen group leader thaw a frozen child in its group, which handles SIGHUP?",
		plan{Name: "grandparent", Place: ownSession, Child: &plan{Name: "parent", Place: ownGroup, Child: &plan{Name: "child", Catch: sigHup}}})
}

func thawSessionGroup() experiment {
	return thawExperiment("thaw-session-group",
		"Does killing a frozen session leader thaw a frozen child in its group, which handles SIGHUP?",
		plan{Name: "parent", Place: ownSession, Child: &plan{Name: "child", Catch: sigHup}})
}

// thawExperiment is the experiment for one tree, in which two fixtures must be named
// parent and child.
func thawExperiment(name, question string, tree plan) experiment {
	freezeAndWatch := func(killParent bool) func(*lab) outcome {
		return func(l *lab) outcome {
			parent := l.start(tree)
			if tree.Name != "parent" {
				parent = l.descendant("parent")
			}
			child := l.descendant("child")
			l.freeze(parent)
			l.freeze(child)
			if killParent {
				l.signal(parent, sigKill)
				l.mustReach(parent, dead)
			}
			if l.stays(child, stopped) {
				return frozen
			}
			l.waitUntil(eventTimeout, func() bool { return l.heard("child", saysCaught) || l.state(child) == dead })
			if l.state(child) == dead {
				return hungUp
			}
			return thawed
		}
	}
	return experiment{
		name:        name,
		question:    question,
		needs:       needSignals,
		trial:       freezeAndWatch(true),
		controlText: "While the parent is left alive, the child stays frozen.",
		control:     freezeAndWatch(false),
		controlWant: frozen,
		meanings: map[outcome]string{
			thawed: "The death orphans the child's process group, and the kernel sends it SIGHUP and SIGCONT, so the child can fork again. Kill descendants before their ancestors.",
			hungUp: "The kernel hangs up the orphaned group, which happens to end this child. One that handles or ignores SIGHUP is another matter.",
			frozen: "Nothing wakes the child. A killer that dies or gives up half way leaves it stopped for ever.",
		},
	}
}
