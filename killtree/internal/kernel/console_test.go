package kernel

import (
	"testing"

	"github.com/atfrun/atfrun/proclist"
)

func TestMayBreakGroup(t *testing.T) {
	on := func(pid int, start uint64, group int) consoleProcess {
		return consoleProcess{proclist.ID{PID: pid, Start: start}, group}
	}
	caller, leader, child := on(8, 10, 4), on(20, 50, 20), on(24, 50, 20)
	for name, c := range map[string]struct {
		console []consoleProcess
		want    bool
	}{
		"a group of its own":                 {[]consoleProcess{caller, leader, child}, true},
		"the leader has gone":                {[]consoleProcess{caller, child}, true},
		"a younger process cannot be read":   {[]consoleProcess{caller, leader, on(28, 60, 0)}, true},
		"the caller has no console":          {nil, false},
		"the group has left the console":     {[]consoleProcess{caller, on(28, 60, 28)}, false},
		"it is in the caller's group":        {[]consoleProcess{caller, on(20, 50, 4)}, false},
		"the caller's group had that number": {[]consoleProcess{on(8, 10, 20), leader}, false},
		"a stranger's group had that number": {[]consoleProcess{caller, leader, on(12, 30, 20)}, false},
		"an older process cannot be read":    {[]consoleProcess{caller, leader, on(12, 30, 0)}, false},
		"a process cannot be found":          {[]consoleProcess{caller, leader, on(12, 0, 0)}, false},
	} {
		if got := mayBreakGroup(leader.ID, c.console); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
	if mayBreakGroup(proclist.ID{PID: 20}, []consoleProcess{caller, leader, child}) {
		t.Error("with the leader's start unknown, the child may be a stranger")
	}
}
