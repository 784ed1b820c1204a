package kernel

import (
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/proclist"
)

// HidesProcesses reports whether /proc is mounted with hidepid. It then hides even
// the user's own processes once they are not dumpable, as ssh-agent makes itself and
// as a set-id program is. They can still be signalled, and are in their parents'
// lists of children.
func HidesProcesses() bool { return hidepid() }

var hidepid = sync.OnceValue(func() (hides bool) {
	mounts, _ := os.ReadFile("/proc/self/mounts") // without /proc no strategy is offered
	for line := range strings.Lines(string(mounts)) {
		if fields := strings.Fields(line); len(fields) > 3 && fields[1] == "/proc" { // the last one covers the others
			hides = strings.Contains(fields[3], "hidepid=")
		}
	}
	return hides
})

// FindHidden returns what can be known of a process that exists though
// [proclist.Find] has just failed for it.
func FindHidden(pid int) (p proclist.Process, ok bool) {
	group, err := unix.Getpgid(pid)
	if err != nil || pid <= 0 || !hidepid() {
		return p, false
	}
	session, _ := unix.Getsid(pid) // it may have just exited
	return proclist.Process{ID: proclist.ID{PID: pid}, Group: group, Session: session, UID: -1, Name: "hidden by /proc", Hidden: true}, true
}

// findHiddenChild is [FindHidden] for a pid that is a child of parent or of the caller.
// Nothing else can show that it is not a stranger's.
func findHiddenChild(pid, parent int) (proclist.Process, bool) {
	p, ok := FindHidden(pid)
	if ok && isChild(pid) {
		p.Parent = os.Getpid()
	} else if ok && parent != 0 {
		if siblings, _ := childrenOf(proclist.Process{ID: proclist.ID{PID: parent}}); slices.Contains(siblings, pid) {
			p.Parent = parent
		}
	}
	return p, p.Parent != 0
}

// shownChildrenOf returns those children of a hidden process that are not hidden too.
func shownChildrenOf(parent int) (pids []int, err error) {
	table, err := proclist.Snapshot()
	if err != nil {
		return nil, err
	}
	for _, p := range table.All() {
		if p.Parent == parent {
			pids = append(pids, p.PID)
		}
	}
	return pids, nil
}
