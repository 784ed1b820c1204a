package runner

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/atfrun/atfrun/atf/model"
)

// A queue hands out the cases of one round. They go in order, the exclusive ones last,
// except that a case which has to wait for others lets later ones pass.
//
// Whatever a case can wait for is a gate, which counts what keeps it shut. A case that
// meets a shut gate stays in line there and is not looked at until it opens. So a lock
// that thousands of cases hold costs no more for each than one that two hold.
type queue struct {
	// isUnstarted reports whether a fixture has yet to be started by its command.
	isUnstarted func(fixture string) bool

	mu      sync.Mutex
	changed sync.Cond
	// unseen are the cases that have not been looked at, and left counts those not handed out.
	unseen []*model.Case
	left   int
	gates  map[gateName]*gate
	// opened holds the gates that have opened with cases in line, the earliest first.
	opened []*gate
	// running is shut while any job runs, and keeps the exclusive cases waiting.
	running            gate
	isExclusiveRunning bool
}

// A job is a case to run or, if fixture is set, a fixture to start for that case.
type job struct {
	c       *model.Case
	fixture string
}

type gate struct {
	shutBy int
	line   []*model.Case
}

type gateName struct {
	kind gateKind
	name string
}

// A gateKind says what shuts the gates of that kind.
type gateKind uint8

const (
	lockGate    gateKind = iota // the running case that holds the lock
	programGate                 // the program's unfinished cases
	setUpGate                   // the fixture's unfinished set-up cases, or the job that starts it
	useGate                     // the unfinished cases that set the fixture up or need it
)

func newQueue(cases []model.Case, isUnstarted func(fixture string) bool) *queue {
	q := &queue{isUnstarted: isUnstarted, left: len(cases), gates: map[gateName]*gate{}}
	q.changed.L = &q.mu
	var exclusive []*model.Case
	for i := range cases {
		c := &cases[i]
		if isExclusive(c) {
			exclusive = append(exclusive, c)
		} else {
			q.unseen = append(q.unseen, c)
		}
		for _, program := range c.Program.Sharing.After {
			q.gate(programGate, program)
		}
	}
	q.unseen = append(q.unseen, exclusive...)
	for _, c := range q.unseen {
		q.eachGateShutUntilDone(c, func(g *gate) { g.shutBy++ })
	}
	return q
}

func isExclusive(c *model.Case) bool { return c.Metadata != nil && c.Metadata.Exclusive }

func (q *queue) gate(kind gateKind, name string) *gate {
	g := q.gates[gateName{kind, name}]
	if g == nil {
		g = &gate{}
		q.gates[gateName{kind, name}] = g
	}
	return g
}

// eachGateShutUntilDone visits the gates that a case shuts from the start of the round until it is done.
func (q *queue) eachGateShutUntilDone(c *model.Case, visit func(*gate)) {
	if g := q.gates[gateName{programGate, c.Program.ID}]; g != nil {
		visit(g)
	}
	for _, fixture := range c.Program.Sharing.SetsUp {
		visit(q.gate(setUpGate, fixture))
		visit(q.gate(useGate, fixture))
	}
	for _, fixture := range needsOf(c) {
		visit(q.gate(useGate, fixture))
	}
}

// eachGateShutWhileRunning visits the gates that a job shuts from take to finish.
func (q *queue) eachGateShutWhileRunning(j job, visit func(*gate)) {
	if j.fixture != "" {
		visit(q.gate(setUpGate, j.fixture))
	} else {
		for _, lock := range j.c.Program.Sharing.Locks {
			visit(q.gate(lockGate, lock))
		}
	}
	visit(&q.running) // last, so that it opens last
}

// take waits for a job, which the caller must finish. It reports false when none is left
// to hand out, with an error if that is because cases wait for one another.
func (q *queue) take() (j job, ok bool, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.left > 0 {
		if j, ok := q.next(); ok {
			return j, true, nil
		}
		if q.running.shutBy == 0 {
			return job{}, false, q.describeCycle()
		}
		q.changed.Wait()
	}
	return job{}, false, nil
}

// next hands out a job that can begin now.
func (q *queue) next() (job, bool) {
	for !q.isExclusiveRunning {
		c := q.candidate()
		if c == nil {
			break
		}
		if g := q.firstShutGate(c); g != nil {
			g.line = append(g.line, c)
			continue
		}
		j := job{c: c}
		if i := slices.IndexFunc(needsOf(c), q.isUnstarted); i >= 0 {
			j.fixture = needsOf(c)[i]
			g := q.gate(setUpGate, j.fixture)
			g.line = append(g.line, c)
		} else {
			q.left--
			q.isExclusiveRunning = isExclusive(c)
		}
		q.eachGateShutWhileRunning(j, func(g *gate) { g.shutBy++ })
		return j, true
	}
	return job{}, false
}

// candidate removes and returns a case that may be able to run, or nil.
func (q *queue) candidate() (c *model.Case) {
	for ; len(q.opened) > 0; q.opened = q.opened[1:] {
		if g := q.opened[0]; g.shutBy == 0 && len(g.line) > 0 {
			c, g.line = g.line[0], g.line[1:]
			return c
		}
	}
	if len(q.unseen) > 0 {
		c, q.unseen = q.unseen[0], q.unseen[1:]
	}
	return c
}

func (q *queue) firstShutGate(c *model.Case) *gate {
	sharing := &c.Program.Sharing
	for _, waits := range [...]struct {
		kind  gateKind
		names []string
	}{{useGate, sharing.CleansUp}, {programGate, sharing.After}, {setUpGate, needsOf(c)}, {lockGate, sharing.Locks}} {
		// The last of a long list tends to open last, and the list is then read only twice.
		for _, name := range slices.Backward(waits.names) {
			if g := q.gates[gateName{waits.kind, name}]; g != nil && g.shutBy > 0 {
				return g
			}
		}
	}
	if isExclusive(c) && q.running.shutBy > 0 {
		return &q.running
	}
	return nil
}

// finish opens the gates that only this job kept shut.
func (q *queue) finish(j job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	release := func(g *gate) {
		if g.shutBy--; g.shutBy == 0 && len(g.line) > 0 {
			q.opened = append(q.opened, g)
		}
	}
	if j.fixture == "" {
		q.eachGateShutUntilDone(j.c, release)
	}
	q.eachGateShutWhileRunning(j, release)
	q.isExclusiveRunning = false
	q.changed.Broadcast()
}

func (q *queue) describeCycle() error {
	const named = 5
	var waiting []string
	for _, g := range q.gates {
		for _, c := range g.line {
			waiting = append(waiting, c.ID().String())
		}
	}
	if slices.Sort(waiting); len(waiting) > named {
		waiting = append(waiting[:named], "...")
	}
	return fmt.Errorf("cases wait for one another in a circle, by their dependencies or fixtures: %s", strings.Join(waiting, ", "))
}
