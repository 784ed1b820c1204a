package runner

import (
	"time"

	"github.com/atfrun/atfrun/atf/model"
)

// An alarm is the time at which a program that was told its limit ends itself. That is after
// the runner's deadline, but by a clock that does not stop for Ctrl-Z. It is zero if there is none.
type alarm struct{ at time.Time }

// alarmStatus is that of a panic.
const alarmStatus = 2

func alarmAfter(delay time.Duration) alarm {
	if delay == 0 {
		return alarm{}
	}
	return alarm{time.Now().Add(delay)}
}

// settleAlarm corrects what is made of a body that failed after its alarm was due. Either a
// starved runner missed the deadline, or the run was paused and the body did not get its time.
func (e *execution) settleAlarm(a alarm, body *step) {
	if a.at.IsZero() || !body.exited() || body.Exit == (model.Exit{}) || time.Now().Before(a.at) {
		return
	}
	if body.elapsed >= body.Limit {
		body.TimedOut = body.Exit.Code == alarmStatus
	} else {
		e.result.Warnings = append(e.result.Warnings, "Go's own deadline passed while the run was paused")
		e.result.Retried = true
	}
}
