package killtree

import (
	"time"

	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// argvTimeout bounds the wait for one process's arguments. They lie in its memory, which
// cannot be read while it is stuck in the kernel, and the kill must not wait for that.
const argvTimeout = time.Second

// An argvRecord holds, by pid, the arguments of processes that are about to be ended.
type argvRecord map[int]argvEntry

type argvEntry struct {
	id   proclist.ID
	argv []string
}

// read records the arguments of the processes. It gives up at one that is stuck.
func (r *argvRecord) read(processes []proclist.Process) {
	if *r == nil {
		*r = argvRecord{}
	}
	entries := make(chan argvEntry, len(processes))
	go func() {
		for _, p := range processes {
			argv, _ := p.Argv() // its name will have to do
			entries <- argvEntry{p.ID, argv}
		}
	}()
	for range processes {
		select {
		case entry := <-entries:
			if len(entry.argv) > 0 {
				(*r)[entry.id.PID] = entry
			}
		case <-time.After(argvTimeout):
			return
		}
	}
}

// of returns the value for the report's Argv, which is nil if read was never called.
func (r *argvRecord) of(report Report) map[proclist.ID][]string {
	if *r == nil {
		return nil
	}
	argv := map[proclist.ID][]string{}
	for _, p := range report.processes() {
		if entry := (*r)[p.PID]; walk.Same(entry.id, p.ID) {
			argv[p.ID] = entry.argv
		}
	}
	return argv
}
