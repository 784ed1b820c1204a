package shapes

// All returns the whole catalogue, easy shapes first, whatever the system.
func All() []Shape {
	return []Shape{
		{
			Name: "wide", Summary: "one parent of many children",
			layers: []layer{{}},
		},
		{
			Name: "deep", Summary: "a chain, each the parent of the next",
			// Linux's cost of a fork grows with the number of ancestors.
			largest: 2000, layers: []layer{{fanout: 1}},
		},
		{
			Name: "bushy", Summary: "a binary tree",
			layers: []layer{{fanout: 2}},
		},
		{
			Name: "deaf", Summary: "all ignore SIGTERM and Ctrl-C",
			layers: []layer{{traits: ignoresTerm}},
		},
		{
			Name: "own-group", Summary: "each child leads a process group",
			layers: []layer{{traits: ownGroup}},
		},
		{
			Name: "own-session", Summary: "each child calls setsid (Windows: leaves the console)",
			layers: []layer{{traits: ownSession}},
		},
		{
			Name: "orphan", Summary: "their parent has exited; they stay in the root's group",
			layers: []layer{{count: 1, action: exitEarly}, {}},
		},
		{
			Name: "orphan-own-group", Summary: "orphans that each lead a group, with the root's sid",
			layers: []layer{{count: 1, action: exitEarly}, {traits: ownGroup}},
		},
		{
			Name: "daemon", Summary: "fork, setsid, fork again",
			layers: []layer{{count: 1, traits: ownSession, action: exitEarly}, {}},
		},
		{
			Name: "daemon-no-env", Summary: "a daemon that drops its environment",
			layers: []layer{{count: 1, traits: ownSession | noEnviron, action: exitEarly}, {}},
		},
		{
			Name: "phoenix", Summary: "on SIGTERM, each forks a successor and exits",
			needs: unixOnly, layers: []layer{{action: respawn}},
		},
		{
			Name: "storm", Summary: "a parent that never stops forking",
			layers: []layer{{count: 1, action: storm}, {}},
		},
		{
			Name: "hopper", Summary: "forks, exits and calls setsid, so that no pid lasts",
			largest: 2, layers: []layer{{count: 1, action: exitEarly}, {traits: ownSession, action: hop}},
		},
		{
			Name: "job-control", Summary: "nested groups that thaw when their parent dies",
			needs: unixOnly, layers: []layer{{count: 1, traits: ownSession}, {fanout: 2, traits: ownGroup}},
		},
		{
			Name: "wakers", Summary: "a chain whose members keep sending SIGCONT to one another",
			needs: unixOnly, largest: 8, layers: []layer{{fanout: 1, traits: ownSession, action: wake}},
		},
		{
			Name: "stopped", Summary: "children that are stopped already",
			kernels: []kernel{linux, netBSD, freeBSD}, layers: []layer{{traits: ownSession | stopped}},
		},
		{
			Name: "vfork", Summary: "a parent asleep in vfork, which SIGSTOP cannot stop",
			kernels: []kernel{linux, netBSD, freeBSD}, layers: []layer{{count: 1, traits: ownSession, action: vfork}, {count: 1}, {}},
		},
		{
			Name: "threads", Summary: "children forked by several threads of one process",
			kernels: []kernel{linux, netBSD, freeBSD}, layers: []layer{{count: 1, action: threads}, {traits: ownSession}},
		},
		{
			Name: "dead-leader", Summary: "a parent that looks like a zombie while its other threads live",
			kernels: []kernel{linux, netBSD}, layers: []layer{{count: 1, traits: ownSession, action: deadLeader}, {traits: ownSession}},
		},
		{
			Name: "subreaper", Summary: "daemons adopted by a subreaper inside the tree",
			kernels: []kernel{linux, freeBSD},
			layers:  []layer{{count: 1, traits: ownSession | subreaper}, {count: 1, traits: ownSession, action: exitEarly}, {}},
		},
		{
			Name: "disguised", Summary: "names that make a careless reader of /proc see zombies",
			kernels: []kernel{linux}, layers: []layer{{fanout: 2, traits: ownSession | disguised}},
		},
		{
			Name: "sibling", Summary: "born to the root's own parent (FreeBSD: to its reaper)",
			kernels: []kernel{linux, freeBSD}, layers: []layer{{count: 1, traits: ownSession | sibling}, {}},
		},
		{
			Name: "spawned", Summary: "a daemon with no environment, started by posix_spawn",
			kernels: []kernel{netBSD}, layers: []layer{{count: 1, traits: ownSession | noEnviron | spawned, action: exitEarly}, {}},
		},
		{
			Name: "low-limits", Summary: "a daemon with no environment that lowers its hard limits",
			kernels: []kernel{netBSD, freeBSD}, layers: []layer{{count: 1, traits: ownSession | noEnviron | lowLimits, action: exitEarly}, {}},
		},
		{
			Name: "breakaway", Summary: "orphans whose parent asked to leave its job",
			needs: windowsOnly, layers: []layer{{count: 1, traits: breakaway, action: exitEarly}, {}},
		},
	}
}

// unlisted returns the shapes that are grown only when asked for by name,
// because they are known to escape every strategy.
func unlisted() []Shape {
	return []Shape{{
		Name: "spawned-low-limits", Summary: "a spawned daemon that also lowers its hard limits",
		kernels: []kernel{netBSD},
		layers:  []layer{{count: 1, traits: ownSession | noEnviron | spawned | lowLimits, action: exitEarly}, {}},
	}}
}
