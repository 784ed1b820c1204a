// Package resource watches what the cases of a run share: processes, memory and the
// disk of their work directories. It tells each case what ran out while it ran, and
// which case held most of it.
//
// A [Monitor] reads one gauge for each resource, regularly and as each command ends. Only
// once half of a resource is gone does it ask the cases what they hold.
package resource

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// A Kind is a resource that cases share.
type Kind uint8

const (
	// Processes are counted as the system's limits count them: on Linux, with their threads.
	Processes Kind = iota
	// Memory is counted in bytes.
	Memory
	// Space is the bytes of the disk that holds the work directories.
	Space
	// Files are that disk's inodes.
	Files
	kindCount
)

// A gauge reads one resource. Either function is nil where the system does not tell.
type gauge struct {
	// limit names the limit, as in "pids.max is 200". It may be empty.
	limit string
	// room is the most that was ever free. Only a gauge without free has to set it.
	room int64
	// free reports false if it cannot be read just now.
	free func() (int64, bool)
	// requestRecount makes the next call of free exact. It is nil unless free is an estimate.
	requestRecount func()
	// listsProcesses says that free reads the process table, and so is slow.
	listsProcesses bool
	// margin is how little may be free before the resource counts as used up. No more
	// than a sixteenth of the room counts.
	margin int64
	// refusals grows when the kernel refuses a fork, or kills a process for memory. Unlike
	// free, it shows a shortage that came and went between two readings.
	refusals func() int64
}

// A level is a gauge, and what it has shown.
type level struct {
	gauge
	// overhead is what the job slots take of the room.
	overhead int64
	refused  int64
	// isShort says that the last reading was within the margin.
	isShort bool
	// episode is nil unless the resource has run out.
	episode *episode
	// surveys counts the times that the cases were asked what they hold, and surveyedAt is
	// what was free the last time.
	surveys    int
	surveyedAt int64
}

// half returns half of what there is for the cases.
func (l *level) half() int64 { return (l.room - l.overhead) / 2 }

// An episode lasts from when a resource runs out until half of it is free, or its culprit ends.
type episode struct {
	// culprit is nil until a case is seen to hold over half of the resource.
	culprit *Claim
	held    int64
}

// A Monitor watches the resources of one run. Its methods are safe for concurrent use.
type Monitor struct {
	close func()
	// surveying allows one survey at a time, so that surveys tie up one thread.
	surveying chan struct{}

	// mu also guards the claims and the episodes. It is never held while a case is measured.
	mu     sync.Mutex
	levels [kindCount]level
	claims map[*Claim]struct{}
}

// New returns a monitor, which the caller must close, for that many jobs that work below
// dir. It also reserves the threads that this process needs to run them.
func New(dir string, jobs int) *Monitor {
	var gauges [kindCount]gauge
	var closeGauges func()
	gauges[Processes], gauges[Memory], closeGauges = systemGauges()
	gauges[Space], gauges[Files] = diskGauges(dir)
	reserveThreads(gauges[Processes], jobs)
	return newMonitor(gauges, closeGauges)
}

func newMonitor(gauges [kindCount]gauge, closeGauges func()) *Monitor {
	m := &Monitor{claims: map[*Claim]struct{}{}, surveying: make(chan struct{}, 1)}
	for kind, g := range gauges {
		l := &m.levels[kind]
		if l.gauge = g; g.refusals != nil {
			l.refused = g.refusals()
		}
		m.read(Kind(kind))
	}
	stop := make(chan struct{})
	var polling sync.WaitGroup
	polling.Go(func() { m.poll(stop) })
	m.close = sync.OnceFunc(func() {
		close(stop)
		polling.Wait()
		closeGauges()
	})
	return m
}

// Close ends the watch. It may be called twice.
func (m *Monitor) Close() { m.close() }

func (m *Monitor) poll(stop <-chan struct{}) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-stop:
			return
		case <-ticker.C:
			m.mu.Lock()
			for kind := range kindCount {
				m.read(kind)
			}
			m.mu.Unlock()
		}
	}
}

// read reads a gauge, and tells the claims of a shortage. The caller holds mu.
func (m *Monitor) read(kind Kind) {
	l := &m.levels[kind]
	var free int64
	var known, wasRefused bool
	if l.refusals != nil {
		count := l.refusals()
		wasRefused, l.refused = count > l.refused, max(count, l.refused)
	}
	if l.free != nil {
		if free, known = l.free(); known {
			l.room = max(l.room, free)
		}
	}
	// A disk that never showed any room, and yet holds the run's directory, is not short:
	// root is using its reserve.
	l.isShort = known && l.room > 0 && free <= min(l.margin, l.room/16)
	if wasRefused || l.isShort {
		m.ranOut(kind)
	}
	switch {
	case !known:
	case free < l.half() && max(free-l.surveyedAt, l.surveyedAt-free) > l.half()/8:
		// A case may give everything back before the shortage is seen, so ask beforehand.
		l.surveyedAt = free
		m.survey(kind)
	case free >= l.half() && (l.episode != nil || l.surveyedAt < l.half()):
		l.episode, l.surveyedAt = nil, l.room
		for c := range m.claims {
			c.findings[kind].held = 0
		}
	}
}

// ranOut tells the claims of a shortage. The caller holds mu.
func (m *Monitor) ranOut(kind Kind) {
	l := &m.levels[kind]
	if l.episode == nil {
		l.episode = &episode{}
		m.survey(kind)
	} else if l.free == nil && l.episode.culprit == nil {
		m.survey(kind) // with no reading of what is free, nothing else starts a survey
	}
	for c := range m.claims {
		if f := &c.findings[kind]; f.episode == nil || f.episode != l.episode && f.episode.culprit != c {
			f.episode, f.inherited = l.episode, false
		}
		c.blameIfOverHalf(kind)
	}
}

// survey starts to ask each case what it holds. The channel is closed once all have
// answered, which a process that is stuck in the kernel can prevent. The caller holds mu.
func (m *Monitor) survey(kind Kind) <-chan struct{} {
	l, done := &m.levels[kind], make(chan struct{})
	earlier := l.surveys
	go func() {
		defer close(done)
		m.surveying <- struct{}{}
		defer func() { <-m.surveying }()
		m.mu.Lock()
		var claims []*Claim
		if l.surveys == earlier { // else one that began after this call has done the work
			l.surveys++
			claims = slices.Collect(maps.Keys(m.claims))
		}
		m.mu.Unlock()
		for _, c := range claims {
			c.measure(kind)
		}
	}()
	return done
}
