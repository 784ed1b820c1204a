package proclist

import "testing"

func TestCompleteEntry(t *testing.T) {
	record := func(start uint64, parent int, state State) Process {
		return Process{ID: ID{PID: 8, Start: start}, Parent: parent, State: state, Threads: 2, Name: "a.exe"}
	}
	listed, none := record(0, 4, Unknown), Process{}
	for name, c := range map[string]struct{ opened, detail, want Process }{
		"all three":                     {record(50, 4, Unknown), record(50, 4, Sleeping), record(50, 4, Sleeping)},
		"no table":                      {record(50, 4, Unknown), none, record(50, 4, Unknown)},
		"the handle outranks the table": {record(50, 4, Unknown), record(60, 4, Running), record(50, 4, Unknown)},
		"not to be opened":              {none, record(50, 4, Stopped), record(50, 4, Stopped)},
		"no start, and so no parent":    {none, none, record(0, 0, Unknown)},
		"reused before the table":       {none, record(60, 12, Running), record(0, 0, Unknown)},
		"reused before the handle":      {record(60, 12, Unknown), record(50, 4, Running), none},
	} {
		if got, ok := completeEntry(listed, c.opened, c.detail); got != c.want || ok != (c.want != none) {
			t.Errorf("%s: got %#v, %v", name, got, ok)
		}
	}
	listed.Threads = 0
	if got, _ := completeEntry(listed, record(50, 4, Exiting), none); got.State != Zombie {
		t.Errorf("with no thread it is %s", got.State)
	}
}
