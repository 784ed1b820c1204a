package runner

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
)

// drawCases makes cases that wait only for those of a lower number, so in no circle, in any order.
func drawCases(t *rapid.T) []model.Case {
	some := func(label string, names ...string) []string {
		return rapid.SliceOfNDistinct(rapid.SampledFrom(names), 0, min(2, len(names)), rapid.ID).Draw(t, label)
	}
	ids := []string{"absent"}
	cases := make([]model.Case, rapid.IntRange(1, 20).Draw(t, "cases"))
	for i := range cases {
		sharing := model.Sharing{Locks: some("locks", "a", "b", "c"), After: some("after", ids...), Needs: some("servers", "x", "y")}
		switch third := 3 * i / len(cases); third {
		case 0:
			sharing.SetsUp = some("sets up", "f", "g")
		case 1:
			sharing.Needs = append(sharing.Needs, some("needs", "f", "g")...)
		default:
			sharing.CleansUp = some("cleans up", "f", "g")
		}
		ids = append(ids, fmt.Sprint(i))
		cases[i] = model.Case{
			Program:  &model.Program{ID: fmt.Sprint(i), Sharing: sharing},
			Metadata: &model.Metadata{Exclusive: rapid.IntRange(0, 5).Draw(t, "exclusive") == 0},
		}
	}
	return rapid.Permutation(cases).Draw(t, "order")
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}

// whyNotNow is the rules written plainly. It returns "" if the case may start.
func whyNotNow(c *model.Case, unfinished []*model.Case, running []job) string {
	own := c.Program.Sharing
	for _, other := range unfinished {
		if theirs := other.Program.Sharing; slices.Contains(own.After, other.Program.ID) || overlap(own.Needs, theirs.SetsUp) ||
			overlap(own.CleansUp, slices.Concat(theirs.SetsUp, theirs.Needs)) {
			return "it follows " + other.Program.ID
		}
	}
	for _, j := range running {
		if isExclusive(c) || slices.Contains(own.Needs, j.fixture) ||
			j.fixture == "" && (isExclusive(j.c) || overlap(own.Locks, j.c.Program.Sharing.Locks)) {
			return "it cannot run beside " + j.c.Program.ID
		}
	}
	return ""
}

func TestQueueHoldsBackExactlyWhatMustWait(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cases, slots := drawCases(t), rapid.IntRange(1, 5).Draw(t, "slots")
		unstarted := []string{"x", "y"}
		q := newQueue(cases, func(name string) bool { return slices.Contains(unstarted, name) })
		unfinished, waiting := slices.Clone(q.unseen), slices.Clone(q.unseen)
		var running []job
		for len(unfinished) > 0 {
			canStart := slices.ContainsFunc(waiting, func(c *model.Case) bool { return whyNotNow(c, unfinished, running) == "" })
			if j, ok := takeIf(q, len(running) < slots); ok {
				if why := whyNotNow(j.c, unfinished, running); why != "" || overlap(j.c.Program.Sharing.Needs, unstarted) != (j.fixture != "") {
					t.Fatalf("%s (fixture %q) was handed out, though %s; unstarted: %v", j.c.Program.ID, j.fixture, why, unstarted)
				}
				running = append(running, j)
				waiting = slices.DeleteFunc(waiting, func(c *model.Case) bool { return c == j.c && j.fixture == "" })
				continue
			}
			if len(running) == 0 || canStart && len(running) < slots {
				t.Fatalf("a slot is idle, with %d cases waiting and %d running", len(waiting), len(running))
			}
			i := rapid.IntRange(0, len(running)-1).Draw(t, "finishing")
			j := running[i]
			running, unstarted = slices.Delete(running, i, i+1), slices.DeleteFunc(unstarted, func(name string) bool { return name == j.fixture })
			unfinished = slices.DeleteFunc(unfinished, func(c *model.Case) bool { return c == j.c && j.fixture == "" })
			q.finish(j)
		}
		if _, ok, err := q.take(); ok || err != nil {
			t.Fatalf("after the last case: %v, %v", ok, err)
		}
	})
}

func takeIf(q *queue, hasFreeSlot bool) (job, bool) {
	if !hasFreeSlot {
		return job{}, false
	}
	return q.next()
}

func TestQueueNamesACircle(t *testing.T) {
	after := func(id, other string) model.Case {
		return model.Case{Program: &model.Program{ID: id, Sharing: model.Sharing{After: []string{other}}}, Name: model.MainCase}
	}
	_, ok, err := newQueue([]model.Case{after("a", "b"), after("b", "a")}, nil).take()
	if ok || err == nil || !strings.HasSuffix(err.Error(), ": a:main, b:main") {
		t.Errorf("got %v, %v", ok, err)
	}
}

// A case that waits for a lock is not looked at again each time that another takes it.
func TestQueueLooksAtEachHolderOfALockTwice(t *testing.T) {
	program := &model.Program{Sharing: model.Sharing{Locks: []string{"one"}}}
	cases := slices.Repeat([]model.Case{{Program: program}}, 1000)
	q := newQueue(cases, nil)
	j, _ := q.next()
	q.next()
	lock := q.gate(lockGate, "one")
	for left := len(cases) - 1; left > 0; left-- {
		rest := lock.line[1:]
		q.finish(j)
		j, _ = q.next()
		if _, ok := q.next(); ok || len(lock.line) != left-1 || left > 1 && &lock.line[0] != &rest[0] {
			t.Fatalf("with %d left, the line was disturbed", left)
		}
	}
}
