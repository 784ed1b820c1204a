package killtree

import (
	"fmt"
	"strings"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// A Report tells what a kill did. The processes in Killed are gone, so whoever
// wants their arguments reads those first. One that was born during the kill
// may be ended without being listed.
type Report struct {
	Killed    []proclist.Process
	Survivors []Survivor
	// Elapsed runs from the order to kill until the tree was seen gone.
	Elapsed time.Duration
	// Warnings tell, for a person to read, of gaps in the evidence through which
	// a process may have escaped: marks that could not be read, or a fork that
	// the kernel could not track.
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

func timeKill(kill func() (walk.Outcome, error)) (Report, error) {
	began := time.Now()
	outcome, err := kill()
	report := Report{Killed: outcome.Killed, Elapsed: time.Since(began), Warnings: outcome.Warnings}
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
