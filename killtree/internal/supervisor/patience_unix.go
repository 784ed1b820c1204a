//go:build unix

package supervisor

import "fmt"

// A sighting is what a supervisor was doing when its owner looked, as it does
// once a second.
type sighting uint8

const (
	// working: it had a processor, or was asleep, as in a wait for a kill to end.
	working sighting = iota
	// starved: it wanted a processor, and has had next to none since the last look.
	starved
	// held: it was stopped, frozen or dead.
	held
)

// The limits are counted in looks and not measured, since the owner may itself be
// paused or starved.
const (
	// heldLimit is for looks in a row, each followed by an attempt to free it.
	heldLimit = 5
	// workingLimit is about twice as long as the slowest kill.
	workingLimit = 40
	// totalLimit ends the wait even for a supervisor that is starved for good.
	totalLimit = 300
)

// patience counts how long the owner has waited for one answer.
type patience struct{ heldInARow, notStarved, total int }

// note adds a look. Once the owner should give up, it returns the reason. hold
// says what holds a supervisor that is held.
func (p *patience) note(seen sighting, hold string) (reason string) {
	p.total++
	if seen != starved {
		p.notStarved++
	}
	if p.heldInARow++; seen != held {
		p.heldInARow = 0
	}
	switch {
	case p.heldInARow >= heldLimit:
		return hold
	case p.notStarved >= workingLimit:
		return fmt.Sprintf("gave no answer for %d s", p.total)
	case p.total >= totalLimit:
		return fmt.Sprintf("got next to no processor time for %d s", p.total)
	}
	return ""
}
