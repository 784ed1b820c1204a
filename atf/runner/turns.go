package runner

import "sync"

// turns lets any number of attempts run together, or one alone. An attempt that waits to run
// alone goes before those that come later. The zero value is ready for use.
//
// It is a [sync.RWMutex] whose waits a test's fake clock can see.
type turns struct {
	mu      sync.Mutex
	changed sync.Cond
	// running counts the attempts that have a turn, and wantAlone those that run alone or wait to.
	running, wantAlone int
}

// take waits for a turn, and returns the function that ends it.
func (t *turns) take(alone bool) (end func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.changed.L == nil {
		t.changed.L = &t.mu
	}
	if alone {
		t.wantAlone++
	}
	for alone && t.running > 0 || !alone && t.wantAlone > 0 {
		t.changed.Wait()
	}
	t.running++
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.running--; alone {
			t.wantAlone--
		}
		t.changed.Broadcast()
	}
}
