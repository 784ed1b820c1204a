package ere

import (
	"encoding/binary"
	"slices"
)

// maxCache bounds the bytes spent on cached states. When it is exceeded the cache
// is cleared, so an input byte costs at worst one pass over the program.
const maxCache = 8 << 20

// A state is the set of instructions that the matches in progress have reached,
// with the kind of the previous byte, which anchors need.
type state struct {
	waiting []int32
	left    side
	next    [256]*state // filled on demand
	atEnd   *state      // likewise; automaton.matched if the line may end here
}

// An automaton runs a program on all paths at once, and so looks at each byte
// once. It builds its deterministic states as the input calls for them.
type automaton struct {
	prog    *program
	initial *state
	matched *state
	states  map[string]*state
	cached  int

	seen           []bool
	stack, reached []int32
	key            []byte
}

func newAutomaton(prog *program) *automaton {
	a := &automaton{prog: prog, matched: new(state), seen: make([]bool, len(prog.code))}
	a.clearCache()
	return a
}

func (a *automaton) clearCache() {
	a.initial, a.states, a.cached = &state{left: edge}, map[string]*state{}, 0
}

func (a *automaton) match(line []byte) bool {
	s := a.initial
	for _, c := range line {
		if s.next[c] == nil {
			s.next[c] = a.step(s, c)
		}
		if s = s.next[c]; s == a.matched {
			return true
		}
	}
	if s.atEnd == nil {
		s.atEnd = s
		if a.expand(s, edge) {
			s.atEnd = a.matched
		}
	}
	return s.atEnd == a.matched
}

func (a *automaton) step(s *state, c byte) *state {
	if a.expand(s, sideOf(c)) {
		return a.matched
	}
	waiting := a.reached[:0]
	for _, pc := range a.reached {
		if in := &a.prog.code[pc]; in.op == opBackref {
			waiting = append(waiting, pc)
		} else if in.set.has(c) {
			waiting = append(waiting, in.next)
		}
	}
	slices.Sort(waiting)
	return a.intern(slices.Compact(waiting), sideOf(c))
}

// expand follows all paths that consume no byte, from s and from the program's start.
// It reports whether one matches, and otherwise leaves their ends in a.reached.
func (a *automaton) expand(s *state, right side) bool {
	clear(a.seen)
	a.reached = a.reached[:0]
	a.stack = append(append(a.stack[:0], a.prog.start), s.waiting...)
	for len(a.stack) > 0 {
		pc := a.stack[len(a.stack)-1]
		a.stack = a.stack[:len(a.stack)-1]
		if a.seen[pc] {
			continue
		}
		a.seen[pc] = true
		switch in := &a.prog.code[pc]; in.op {
		case opMatch:
			return true
		case opByte:
			a.reached = append(a.reached, pc)
		case opBackref:
			a.reached = append(a.reached, pc)
			a.stack = append(a.stack, in.next)
		case opAnchor:
			if in.anchor.holds(s.left, right) {
				a.stack = append(a.stack, in.next)
			}
		case opFork:
			a.stack = append(a.stack, in.next, in.other)
		case opSave, opLoop:
			a.stack = append(a.stack, in.next)
		}
	}
	return false
}

func (a *automaton) intern(waiting []int32, left side) *state {
	a.key = append(a.key[:0], byte(left))
	for _, pc := range waiting {
		a.key = binary.LittleEndian.AppendUint32(a.key, uint32(pc))
	}
	if s := a.states[string(a.key)]; s != nil {
		return s
	}
	if a.cached > maxCache {
		a.clearCache()
	}
	s := &state{waiting: slices.Clone(waiting), left: left}
	a.states[string(a.key)] = s
	a.cached += 8*len(s.next) + 2*len(a.key)
	return s
}
