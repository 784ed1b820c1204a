package killtree

// Init lets the program be its own supervisor. Call it first in main, or in
// TestMain: in a process that was started as a supervisor it never returns.
// Package initialisers run in that process too, and what they print is dropped.
//
// Without it, [Reaper] and [Track] are refused, [Auto] falls back, and a tree
// outlives a program that dies; [Options.Strict] makes that an error. On Windows,
// where job objects do this work, it does nothing.
//
// A command under a supervisor cannot have Ptrace, PidFD or UseCgroupFD in its
// SysProcAttr. Its environment gains KILLTREE_MARKS, even if cmd.Env is empty, as it
// does under [Marker] without Init. A set-user-ID program never acts as a supervisor.
func Init() { initSupervisor() }

// AdoptOrphans lets the program end the tree of a supervisor that dies, on
// FreeBSD and on Linux without a cgroup, and lets it run as pid 1. It makes the
// process a subreaper and from then on reaps every child that is not a supervisor.
// So it is only for a program that starts all its children through this package,
// and it comes after [Init] and before any is started. Elsewhere it does nothing.
//
// Without it, the processes of such a tree are still ended if their sessions or
// marks identify them.
func AdoptOrphans() { adoptOrphans() }
