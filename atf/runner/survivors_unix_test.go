//go:build unix

package runner

import (
	"testing"

	"github.com/atfrun/atfrun/atf/model"
)

func TestAListingsSurvivorsAreJudgedByTheirCasesOwnPolicy(t *testing.T) {
	for _, test := range []struct {
		ofRun, ofCase LeakPolicy
		want          model.Verdict
	}{
		{LeaksReport, LeaksFail, model.Failed},
		{LeaksFail, LeaksReport, model.Passed},
	} {
		t.Run(test.ofCase.String(), func(t *testing.T) {
			s := newStage(t)
			s.add("program", model.Sharing{}, "true")
			r, err := New(Options{Leaks: test.ofRun, ForCase: func(model.Case) *Options { return &Options{Leaks: test.ofCase} }})
			if err != nil {
				t.Fatal(err)
			}
			defer r.Close()
			// A real survivor would take a process that this user cannot kill.
			r.keepListingSurvivors(s.cases[0].Program, &model.Result{MayHaveSurvivors: true})

			var result model.Result
			_, err = r.Run(t.Context(), s.cases, func(event model.Event) error {
				if finished, ok := event.(*model.CaseFinished); ok {
					result = finished.Result
				}
				return nil
			})
			if err != nil || result.Verdict != test.want || !result.HasSurvivors() {
				t.Errorf("got %v, survivors %t, error %v; want %v with survivors", result.Outcome, result.HasSurvivors(), err, test.want)
			}
		})
	}
}
