package proclist

// completeEntry makes one record of what Windows's three sources say of a pid. It reports
// false if the process that was listed is gone.
//
// listed is from Toolhelp32, which has no start times. opened is from a handle that was
// opened afterwards, and is zero if that was refused. detail is from the undocumented table,
// and is zero if that could not be read. It alone has the state, and the start of a process
// that cannot be opened.
func completeEntry(listed, opened, detail Process) (Process, bool) {
	p := listed
	switch {
	case opened.PID != 0 && opened.Parent != listed.Parent:
		return Process{}, false // the pid has been given to another process since
	case opened.PID != 0:
		p.Start = opened.Start
	case detail.PID != 0 && detail.Parent == listed.Parent:
		p.Start = detail.Start
	default:
		// A parent's pid stays after its death. Without a start to compare, a
		// service could be taken for the child of that pid's next owner.
		p.Parent = 0
	}
	if p.Threads == 0 {
		p.State = Zombie
	} else if detail.ID == p.ID {
		p.State = detail.State
	}
	return p, true
}
