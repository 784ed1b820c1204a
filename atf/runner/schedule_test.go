package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/atfrun/atfrun/atf/model"
)

// A script has one word for each case: its name, "!" if it is exclusive, then
// after a colon one letter for each attempt (p passes, f fails, e is an error of
// the runner's, s fails in a shortage, u fails and leaves an unkillable process; the last
// letter repeats). Each attempt takes a second.
func rehearse(ctx context.Context, options Options, script string) (story string, ending model.Ending, err error) {
	var cases []model.Case
	fates, tries := map[string]string{}, map[string]*int{}
	for word := range strings.FieldsSeq(script) {
		name, fate, _ := strings.Cut(word, ":")
		name, exclusive := strings.CutSuffix(name, "!")
		cases = append(cases, model.Case{Program: &model.Program{}, Name: name, Metadata: &model.Metadata{Exclusive: exclusive}})
		fates[name], tries[name] = fate, new(int)
	}
	began := time.Now()
	var told []string
	options.Jobs = max(1, options.Jobs)
	s := &schedule{options: &options, fixtures: newFixtures(nil, nil), cleanupCtx: context.Background()}
	s.attempt = func(ctx context.Context, c model.Case, id model.Attempt, _ bool, _ func(model.Event)) (*model.Result, error) {
		fate := fates[c.Name][min(*tries[c.Name], len(fates[c.Name])-1)]
		*tries[c.Name]++
		select {
		case <-ctx.Done():
			return &model.Result{Attempt: id, Interrupted: true}, nil
		case <-time.After(time.Second + time.Duration(c.Name[0])): // no two end together
		}
		if fate == 'e' {
			return nil, errors.New("disk full")
		}
		outcome := model.Outcome{Verdict: map[byte]model.Verdict{'p': model.Passed}[fate]}
		return &model.Result{Attempt: id, Retried: fate == 's', MayHaveSurvivors: fate == 'u', Outcome: outcome}, nil
	}
	s.emit = func(event model.Event) error {
		if r, ok := event.(*model.CaseFinished); ok {
			word := fmt.Sprintf("%s@%d", r.Case.Name, time.Since(began)/time.Second)
			for mark, set := range map[string]bool{"(retried)": r.Retried, "(flaky)": r.Flaky, "(interrupted)": r.Interrupted} {
				if set {
					word += mark
				}
			}
			told = append(told, word)
		}
		return nil
	}
	ending, err = s.run(ctx, cases)
	return strings.Join(told, " "), ending, err
}

func TestSchedule(t *testing.T) {
	for name, c := range map[string]struct {
		options      Options
		script, want string
		ending       model.Ending
	}{
		"one at a time":          {Options{}, "a:p b:f c:p", "a@1 b@2 c@3", model.Completed},
		"two at a time":          {Options{Jobs: 2}, "a:p b:p c:p", "a@1 b@1 c@2", model.Completed},
		"exclusive last, alone":  {Options{Jobs: 4}, "a!:p b:p c!:p d:p", "b@1 d@1 a@2 c@3", model.Completed},
		"retries":                {Options{Retries: 2}, "a:fp b:f", "a@1(retried) a@2(flaky) b@3(retried) b@4(retried) b@5", model.Completed},
		"survivors, retried":     {Options{Retries: 1}, "a:up", "a@1(retried) a@2(flaky)", model.Completed},
		"survivors that fail":    {Options{Retries: 1, Leaks: LeaksFail}, "a:up", "a@1", model.Completed},
		"fail fast":              {Options{FailFast: true, Jobs: 2}, "a:f b:p c:p", "a@1 b@1", model.FailedFast},
		"fail fast at the end":   {Options{FailFast: true}, "a:p b:f", "a@1 b@2", model.Completed},
		"fail fast, retried":     {Options{FailFast: true, Retries: 1}, "a:fp b:p", "a@1(retried) a@2(flaky) b@3", model.Completed},
		"rounds do not overlap":  {Options{Rounds: 2, Jobs: 4}, "a:f b:p", "a@1 b@1 a@2 b@2", model.Completed},
		"until failure":          {Options{UntilFailure: true}, "a:ppf", "a@1 a@2 a@3", model.Completed},
		"until failure, capped":  {Options{UntilFailure: true, Rounds: 2}, "a:p", "a@1 a@2", model.Completed},
		"until failure of none":  {Options{UntilFailure: true}, "", "", model.Completed},
		"a shortage, then alone": {Options{Jobs: 2}, "a:sp b:p c:p", "a@1(retried) b@1 a@2(flaky) c@3", model.Completed},
		"alone only once":        {Options{Jobs: 2}, "a:s b:p", "a@1(retried) b@1 a@2", model.Completed},
		"alone uses no retry":    {Options{Retries: 1}, "a:sf", "a@1(retried) a@2(retried) a@3", model.Completed},
		"fail fast, then alone":  {Options{FailFast: true, Jobs: 2}, "a:f b:sp c:p", "a@1 b@1(retried) b@2(flaky)", model.FailedFast},
		"the runner's error":     {Options{Jobs: 2}, "a:e b:p c:p", "b@1(interrupted)", model.Aborted},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				story, ending, err := rehearse(t.Context(), c.options, c.script)
				if story != c.want || ending != c.ending || (err != nil) != (c.ending == model.Aborted) {
					t.Errorf("got %q, %v, %v; want %q, %v", story, ending, err, c.want, c.ending)
				}
			})
		})
	}
}

func TestScheduleStopsWithItsContext(t *testing.T) {
	for _, want := range []model.Ending{model.Interrupted, model.OutOfTime} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
			defer cancel()
			if want == model.Interrupted {
				time.AfterFunc(1200*time.Millisecond, cancel)
			}
			story, ending, _ := rehearse(ctx, Options{Retries: 3, UntilFailure: true}, "a:p b:p c:p")
			if story != "a@1 b@1(interrupted)" || ending != want {
				t.Errorf("got %q, %v; want it %v", story, ending, want)
			}
		})
	}
}

func TestLimits(t *testing.T) {
	second, none := time.Second, time.Duration(0)
	for _, c := range []struct {
		options       Options
		body, listing time.Duration
	}{
		{Options{}, 10 * time.Second, 300 * time.Second},
		{Options{TimeoutScale: 2.5}, 25 * time.Second, 750 * time.Second},
		{Options{Timeout: &second, TimeoutScale: 2}, 2 * time.Second, 10 * time.Second},
		{Options{Timeout: &none, TimeoutScale: 2}, 0, 0},
		{Options{TimeoutScale: 1e-30}, 1, 1},
		{Options{TimeoutScale: 1e30}, 1 << 62, 1 << 62},
	} {
		if body, listing := c.options.limit(10*time.Second, c.options.Timeout), c.options.listingLimit(); body != c.body || listing != c.listing {
			t.Errorf("got %v and %v, want %v and %v", body, listing, c.body, c.listing)
		}
	}
}
