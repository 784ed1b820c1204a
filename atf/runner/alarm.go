package runner

import (
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
)

// An alarm is the time at which a Go test binary will panic because of its own -test.timeout,
// or zero if it has none. It is set just after the runner's deadline, but unlike the deadline
// it is not put off while the run is paused.
type alarm struct{ at time.Time }

// alarmStatus is the exit status of a Go panic.
const alarmStatus = 2

// alarmMargin is the time that the runner has to look at a hang before the alarm ends it. It is
// short because a test may plan to stop just ahead of the time that it was told.
const alarmMargin = 500 * time.Millisecond

// setAlarm tells the limit to a program that can make use of it.
func (e *execution) setAlarm(invocation protocol.Invocation, limit time.Duration) (protocol.Invocation, alarm) {
	delay := limit + e.options.limit(alarmMargin, nil)
	if told, isSet := invocation.WithAlarm(e.program, delay); isSet && limit > 0 {
		return told, alarm{time.Now().Add(delay)}
	}
	return invocation, alarm{}
}

// allowForAlarm corrects the result of a body that failed after its alarm was due. Either a
// starved runner missed the deadline, or the run was paused and the body did not get its time.
func (e *execution) allowForAlarm(a alarm, body *step) {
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
