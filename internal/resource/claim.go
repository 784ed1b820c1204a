package resource

import (
	"errors"
	"fmt"
	"time"
)

// A Claim is one case's use of the resources, from before it takes any until it has
// given all back. Its methods are for one goroutine.
type Claim struct {
	monitor *Monitor
	name    fmt.Stringer
	began   time.Time

	// The monitor's lock guards the rest.
	holdings func(Kind) int64
	findings [kindCount]finding
	// crowded says that another case ran at the same time.
	crowded bool
}

// A finding is what is known of one case and one resource.
type finding struct {
	// episode is nil unless the resource was used up while the case ran.
	episode *episode
	// inherited says that it was used up before the case began.
	inherited bool
	// held is the latest measure.
	held int64
}

// Begin returns a new claim, which the caller must end. If the case causes a shortage,
// the other cases' shortages give its name.
func (m *Monitor) Begin(name fmt.Stringer) *Claim {
	c := &Claim{monitor: m, name: name, began: time.Now()}
	m.mu.Lock()
	defer m.mu.Unlock()
	for other := range m.claims {
		other.crowded, c.crowded = true, true
		break // if there are more, they are marked already
	}
	for kind := range kindCount {
		l := &m.levels[kind]
		if l.isShort {
			m.read(kind)
		}
		// Record the shortage now: it may harm the case and yet be over by the next reading.
		if l.isShort {
			c.findings[kind] = finding{episode: l.episode, inherited: true}
		}
	}
	m.claims[c] = struct{}{}
	return c
}

// SetHoldings gives the function that measures what the case holds. Another goroutine calls
// it, and may still be doing so after End, when its answer is ignored.
func (c *Claim) SetHoldings(holdings func(Kind) int64) {
	c.monitor.mu.Lock()
	defer c.monitor.mu.Unlock()
	c.holdings = holdings
}

func (c *Claim) measure(kind Kind) {
	c.monitor.mu.Lock()
	holdings := c.holdings
	c.monitor.mu.Unlock()
	if holdings != nil {
		c.RecordHeld(kind, holdings(kind))
	}
}

// RecordHeld records how much of a resource the case holds.
func (c *Claim) RecordHeld(kind Kind, amount int64) {
	c.monitor.mu.Lock()
	defer c.monitor.mu.Unlock()
	// After End, the measure may be of the next case in the slot.
	if c.holdings != nil {
		c.findings[kind].held = amount
		c.blameIfOverHalf(kind)
	}
}

func (c *Claim) blameIfOverHalf(kind Kind) {
	f, half := &c.findings[kind], c.monitor.levels[kind].half()
	if e := f.episode; e != nil && half > 0 && f.held > half && (e.culprit == nil || e.culprit == c) {
		e.culprit, e.held = c, max(e.held, f.held)
	}
}

// Refused reports whether a call failed because a shared resource had run out, and if so counts
// that as a shortage.
func (c *Claim) Refused(err error) bool {
	for kind, errnos := range shortageErrnos() {
		for _, errno := range errnos {
			if errors.Is(err, errno) {
				c.monitor.mu.Lock()
				defer c.monitor.mu.Unlock()
				c.monitor.ranOut(Kind(kind))
				return true
			}
		}
	}
	return false
}

const (
	// briefCase is too short a time for a case to use up processes or memory, though it can
	// fill a small disk.
	briefCase = 5 * time.Millisecond
	// surveyLimit is how long a case waits to learn who is to blame.
	surveyLimit = 3 * time.Second
)

// Check reads the gauges after a command of the case, while its files and whatever it
// left running are still there. For a brief case that passed, that is one system call.
func (c *Claim) Check(passed bool) {
	m := c.monitor
	isBrief := time.Since(c.began) < briefCase
	var surveys []<-chan struct{}
	m.mu.Lock()
	for kind := range kindCount {
		if requestRecount := m.levels[kind].requestRecount; requestRecount != nil && !passed {
			requestRecount()
		}
		if !passed || kind >= Space || !isBrief && !m.levels[kind].listsProcesses {
			m.read(kind)
		}
		if e := c.findings[kind].episode; e != nil && e == m.levels[kind].episode && e.culprit == nil {
			surveys = append(surveys, m.survey(kind))
		}
	}
	m.mu.Unlock()
	for _, done := range surveys {
		select {
		case <-done:
		case <-time.After(surveyLimit):
		}
	}
}

// End returns what ran out while the case ran.
func (c *Claim) End() (shortages []Shortage) {
	m := c.monitor
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.claims, c)
	c.holdings = nil
	for kind, f := range c.findings {
		if f.episode == nil {
			continue
		}
		l := &m.levels[kind]
		s := Shortage{kind: Kind(kind), limit: l.limit, crowded: c.crowded, inherited: f.inherited}
		if culprit := f.episode.culprit; culprit == c {
			s.held, s.room = f.episode.held, l.room
			if l.episode == f.episode {
				l.episode = nil
			}
		} else if culprit != nil {
			s.culprit = culprit.name.String()
		}
		shortages = append(shortages, s)
	}
	return shortages
}
