package caseorder

import (
	"time"

	"github.com/atfrun/atfrun/atf/model"
)

// chains measures how long a run must go on once a case has started, however many jobs it
// has. That is the case's own time plus the longest chain of cases that wait for it. For the
// holder of a lock it is at least the time of all the holders, since they run one by one.
//
// Exclusive cases add nothing: they run last and alone in any order.
type chains struct {
	estimates Estimates
	lockTimes map[string]time.Duration
	waiting   map[milestone][]*model.Case
	// after caches the longest chain that starts at each milestone.
	after map[milestone]time.Duration
}

// A milestone is a moment that cases wait for.
type milestone struct {
	kind milestoneKind
	name string
}

type milestoneKind uint8

const (
	programDone milestoneKind = iota
	fixtureSetUp
	fixtureUsed
)

// chainLengths returns the length of each case's chain.
func chainLengths(cases []model.Case, estimates Estimates) []time.Duration {
	ch := chains{
		estimates: estimates, lockTimes: map[string]time.Duration{},
		waiting: map[milestone][]*model.Case{}, after: map[milestone]time.Duration{},
	}
	for i := range cases {
		ch.add(&cases[i])
	}
	lengths := make([]time.Duration, len(cases))
	for i := range cases {
		lengths[i] = ch.length(&cases[i])
	}
	return lengths
}

func (ch *chains) add(c *model.Case) {
	if isExclusive(c) {
		return
	}
	sharing := &c.Program.Sharing
	for _, lock := range sharing.Locks {
		ch.lockTimes[lock] += estimate(c, ch.estimates)
	}
	for kind, names := range [...][]string{programDone: sharing.After, fixtureSetUp: sharing.Needs, fixtureUsed: sharing.CleansUp} {
		for _, name := range names {
			m := milestone{milestoneKind(kind), name}
			ch.waiting[m] = append(ch.waiting[m], c)
		}
	}
}

func (ch *chains) length(c *model.Case) time.Duration {
	if isExclusive(c) {
		return 0
	}
	sharing := &c.Program.Sharing
	rest := ch.lengthAfter(milestone{programDone, c.Program.ID})
	for _, name := range sharing.SetsUp {
		rest = max(rest, ch.lengthAfter(milestone{fixtureSetUp, name}), ch.lengthAfter(milestone{fixtureUsed, name}))
	}
	for _, name := range sharing.Needs {
		rest = max(rest, ch.lengthAfter(milestone{fixtureUsed, name}))
	}
	length := estimate(c, ch.estimates) + rest
	for _, lock := range sharing.Locks {
		length = max(length, ch.lockTimes[lock])
	}
	return length
}

func (ch *chains) lengthAfter(m milestone) time.Duration {
	length, isKnown := ch.after[m]
	if isKnown || len(ch.waiting[m]) == 0 {
		return length
	}
	ch.after[m] = 0 // ends the search if cases wait in a circle, which the runner reports
	for _, c := range ch.waiting[m] {
		length = max(length, ch.length(c))
	}
	ch.after[m] = length
	return length
}
