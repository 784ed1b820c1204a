package killtree

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// A Report tells what a kill did. A process that was born during the kill may be
// ended without being listed.
type Report struct {
	// Killed holds the processes that are gone. With [Options.Grace], that includes
	// those which ended in the grace period.
	Killed    []proclist.Process
	Survivors []Survivor
	// Escaped says that a process of the tree is known to be running still, but could not
	// be found. The kill has an error then too. Only [Marker] can tell, by its descriptor,
	// so false is no proof that nothing escaped.
	Escaped bool
	// Argv holds the arguments of the killed and of the survivors, as far as they could
	// be read. That has to be done before the kill, so it is nil without [Options.OnEnd].
	Argv map[proclist.ID][]string
	// Elapsed runs from the order to kill until the tree was seen gone.
	Elapsed time.Duration
	// Warnings tell, for a person to read, of gaps in the evidence through which
	// a process may have escaped: marks that could not be read, or a fork that
	// the kernel could not track. They also tell of a Ctrl-Break that could not be sent.
	Warnings []string
	// Usage is what the whole tree has consumed. It is zero for [Child.Kill] and [Kill].
	Usage Usage
}

// A Survivor is a process that could not be ended. It is not left stopped.
type Survivor struct {
	proclist.Process
	// Cause says why, for a person to read.
	Cause string
}

// String is the process, as [proclist.Process.String] gives it, and the cause.
func (s Survivor) String() string { return walk.Survivor(s).String() }

// String tells on one line what was killed, what survived, and the warnings:
//
//	killed pid 71 ["sh" "-c" "sleep 60; exit"]; killed pid 72 ["sleep" "60"]
//
// A process whose arguments are not known has its name in their place.
func (r Report) String() string {
	describe := func(p proclist.Process) string {
		if argv := r.Argv[p.ID]; len(argv) > 0 {
			return fmt.Sprintf("pid %d %q", p.PID, argv)
		}
		return fmt.Sprintf("pid %d %q", p.PID, p.Name)
	}
	var parts []string
	for _, p := range r.Killed {
		parts = append(parts, "killed "+describe(p))
	}
	if len(parts) == 0 {
		parts = append(parts, "killed nothing")
	}
	for _, s := range r.Survivors {
		parts = append(parts, "could not end "+describe(s.Process)+": "+s.Cause)
	}
	if r.Escaped {
		parts = append(parts, "a process escaped")
	}
	return strings.Join(append(parts, r.Warnings...), "; ")
}

// processes returns the killed and the survivors.
func (r Report) processes() []proclist.Process {
	all := slices.Clone(r.Killed)
	for _, s := range r.Survivors {
		all = append(all, s.Process)
	}
	return all
}

// addEnded adds to Killed those of asked that were gone before the kill.
func (r *Report) addEnded(asked []proclist.Process) {
	if len(asked) == 0 {
		return
	}
	listed := map[int]proclist.ID{}
	for _, p := range r.processes() {
		listed[p.PID] = p.ID
	}
	ended := slices.DeleteFunc(asked, func(p proclist.Process) bool { return walk.Same(listed[p.PID], p.ID) })
	r.Killed = append(ended, r.Killed...)
}

func timeKill(kill func() (walk.Outcome, error)) (Report, error) {
	began := time.Now()
	outcome, err := kill()
	report := Report{Killed: outcome.Killed, Escaped: outcome.Escaped, Elapsed: time.Since(began), Warnings: outcome.Warnings}
	for _, survivor := range outcome.Survivors {
		report.Survivors = append(report.Survivors, Survivor(survivor))
	}
	return report, err
}

// err turns the survivors into an error, for the calls that return no Report.
func (r Report) err() error {
	if len(r.Survivors) == 0 {
		return nil
	}
	const named = 5
	var list []string
	for _, s := range r.Survivors[:min(named, len(r.Survivors))] {
		list = append(list, fmt.Sprintf("pid %d %q: %s", s.PID, s.Name, s.Cause))
	}
	if more := len(r.Survivors) - named; more > 0 {
		list = append(list, fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("could not end %s", strings.Join(list, "; "))
}
