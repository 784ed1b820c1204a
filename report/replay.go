package report

import (
	"cmp"
	"errors"
	"slices"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/journal"
)

// Replay sends the run's events to sink as those of one run, and does not close sink.
// The last event is always [model.RunFinished]. If the run is incomplete for a reason
// that its journal does not give, that event has [model.Aborted] and the reason.
func (r *Run) Replay(sink Sink) error {
	started := r.Started()
	if err := sink.Event(&started); err != nil {
		return err
	}
	if err := sink.Event(r.plan()); err != nil {
		return err
	}
	for _, p := range r.parts {
		if err := p.replay(sink); err != nil {
			return err
		}
	}
	for _, warning := range r.warnings {
		if err := sink.Event(&model.Warning{Text: warning}); err != nil {
			return err
		}
	}
	return sink.Event(r.finished())
}

// plan joins the parts' plans. If their numbers of rounds differ it sets Rounds to
// 0 (no fixed number), so that a sink never expects a result that was not planned.
func (r *Run) plan() *model.RunPlanned {
	var plan *model.RunPlanned
	for _, p := range r.parts {
		switch {
		case p.plan == nil:
		case plan == nil:
			plan = new(*p.plan)
			plan.Cases, plan.Unmatched = slices.Clone(plan.Cases), slices.Clone(r.unmatched)
		default:
			plan.Cases, plan.Shard = append(plan.Cases, p.plan.Cases...), model.Shard{}
			if plan.Rounds != p.plan.Rounds {
				plan.Rounds = 0
			}
		}
	}
	return cmp.Or(plan, &model.RunPlanned{Rounds: 1})
}

func (p *part) replay(sink Sink) error {
	for record, err := range p.reader.Records() {
		if _, damaged := errors.AsType[*journal.DamageError](err); damaged {
			continue
		} else if err != nil {
			return err
		}
		switch event := record.Event.(type) {
		case *model.RunStarted, *model.RunPlanned, *model.RunFinished:
			continue
		case *model.CaseStarted:
			event.Slot = p.slot(event.Attempt)
		case *model.CaseSlow:
			event.Slot = p.slot(event.Attempt)
		case *model.CaseFinished:
			event.Slot = p.slot(event.Attempt)
		}
		if err := p.reader.Fill(record); err != nil {
			return err
		}
		if err := sink.Event(record.Event); err != nil {
			return err
		}
	}
	return nil
}
