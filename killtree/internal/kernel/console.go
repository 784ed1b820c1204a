package kernel

import "github.com/atfrun/atfrun/proclist"

// A consoleProcess is one that shares the caller's console on Windows.
type consoleProcess struct {
	// ID has no Start if that could not be read.
	proclist.ID
	// group is 0 if it could not be read.
	group int
}

// mayBreakGroup reports whether Ctrl-Break, sent to the group that has the leader's pid,
// would reach something that the leader started, and nothing else. The leader may have
// exited, but the caller must hold a handle that keeps its pid.
//
// Windows checks neither. Sent to a process that leads no group, the event goes to the
// whole console. And a group does not keep its number from being given to a new process, so
// the members of an older group, the caller even, may have the same one.
func mayBreakGroup(leader proclist.ID, console []consoleProcess) bool {
	hasMember := false
	for _, p := range console {
		mayBeOlder := p.PID != leader.PID && (p.Start < leader.Start || leader.Start == 0)
		if mayBeOlder && (p.group == leader.PID || p.group == 0) {
			return false
		}
		hasMember = hasMember || p.group == leader.PID
	}
	return hasMember
}
