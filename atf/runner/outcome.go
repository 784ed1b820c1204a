package runner

import (
	"fmt"

	"github.com/atfrun/atfrun/atf/model"
)

// overrideIfLostOrLeaked overrides a good verdict if the supervisor died, or if the case
// leaked or left survivors under LeaksFail.
func (e *execution) overrideIfLostOrLeaked() {
	if e.supervisorErr != nil {
		e.overrideGoodVerdict(lostOutcome(e.supervisorErr))
	}
	e.options.judgeSurvivors(e.result)
	if e.options.Leaks == LeaksFail && e.result.Leaks.Count() > 0 {
		e.overrideGoodVerdict(model.Outcome{Verdict: model.Failed, Reason: "Test case leaked " + countAndNames(e.result.Leaks)})
	}
}

// overrideGoodVerdict replaces a good verdict. A bad one stays, since it is nearer the cause.
func (e *execution) overrideGoodVerdict(outcome model.Outcome) {
	if e.result.Verdict.Good() {
		e.result.Outcome = outcome
	}
}

func (e *execution) tooMuchOutputOutcome() model.Outcome {
	return broken(fmt.Sprintf("Test case wrote more than %v bytes of output", e.options.OutputLimit))
}

func interruptedOutcome() model.Outcome { return broken("Test case was interrupted") }

func notStartedOutcome(cause error) model.Outcome {
	return broken("Test case could not be started: " + cause.Error())
}

func lostOutcome(cause error) model.Outcome { return broken("Test case was lost: " + cause.Error()) }

func broken(reason string) model.Outcome { return model.Outcome{Verdict: model.Broken, Reason: reason} }
