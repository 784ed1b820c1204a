package resource

import (
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A pool is 100 processes, which cases take.
type pool struct {
	*Monitor
	used, refusals atomic.Int64
}

type user struct {
	*Claim
	pool *pool
	held atomic.Int64
}

type name string

func (n name) String() string { return string(n) }

func (p *pool) begin(id name) *user {
	u := &user{Claim: p.Begin(id), pool: p}
	u.SetHoldings(func(Kind) int64 { return u.held.Load() })
	return u
}

func (u *user) hold(count int64) { u.pool.used.Add(count - u.held.Swap(count)) }

// end tells what the case learns, with a "?" if it is a suspect and a "!" if it is its own doing.
func (u *user) end() (told string) {
	u.Check(false)
	u.hold(0)
	for _, s := range u.End() {
		told += fmt.Sprint(s, map[bool]string{true: "?"}[s.IsSuspect()], map[bool]string{true: "!"}[s.IsOwnDoing()])
	}
	return told
}

func poll() {
	time.Sleep(pollInterval)
	synctest.Wait()
}

func TestWhoIsBlamed(t *testing.T) {
	const unexplained = "processes ran out while it ran beside other cases?"
	for title, c := range map[string]struct {
		play  func(p *pool, a, b *user)
		wantA string
		wantB string
	}{
		"nothing runs out": {func(_ *pool, a, _ *user) { a.hold(99); poll() }, "", ""},
		"still held": {
			func(_ *pool, a, b *user) { a.hold(95); b.hold(5) },
			"it used up the processes: it held 95?!", "a used up the processes",
		},
		"given back before the refusal is seen": {
			func(p *pool, a, _ *user) { a.hold(70); poll(); p.refusals.Add(1); a.hold(0) },
			"it used up the processes: it held 70?!", "a used up the processes",
		},
		"an earlier peak is forgotten": {
			func(p *pool, a, _ *user) { a.hold(70); poll(); a.hold(0); poll(); p.refusals.Add(1) }, unexplained, unexplained,
		},
		"held by an outsider": {func(p *pool, a, _ *user) { a.hold(40); p.used.Add(60) }, unexplained, unexplained},
		"the slots hold most": {
			func(p *pool, a, _ *user) { p.levels[Processes].overhead = 60; p.used.Add(60); a.hold(40) },
			"it used up the processes: it held 40?", "a used up the processes",
		},
		"a case that cannot be measured holds up nothing": {
			func(_ *pool, a, _ *user) {
				a.SetHoldings(func(Kind) int64 { time.Sleep(time.Minute); return 100 })
				a.hold(100)
			}, unexplained, unexplained,
		},
	} {
		t.Run(title, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := &pool{}
				free := func() (int64, bool) { return 100 - p.used.Load(), true }
				p.Monitor = newMonitor([kindCount]gauge{Processes: {free: free, refusals: p.refusals.Load}}, func() {})
				defer time.Sleep(time.Hour)
				defer p.Close()
				a, b := p.begin("a"), p.begin("b")
				c.play(p, a, b)
				if gotB, gotA := b.end(), a.end(); gotA != c.wantA || gotB != c.wantB {
					t.Errorf("got %q and %q, want %q and %q", gotA, gotB, c.wantA, c.wantB)
				}
				p.used.Store(0)
				if got := p.begin("c").end(); got != "" {
					t.Errorf("a later case was told %q", got)
				}
			})
		})
	}
}
