package ere

import "bytes"

// Matching back-references is NP-hard, so a search has a budget.
const (
	initialSteps = 100_000_000
	stepsPerByte = 200
	maxPending   = 4 << 20
)

const unset = -1

// A backtrack is what to do when a path fails: try pc at position, or, if pc is
// unset, restore slot to position and backtrack further.
type backtrack struct{ pc, slot, position int32 }

// A search tries a program's paths one at a time, so that it knows what each
// group holds.
type search struct {
	prog    *program
	steps   int64
	slots   []int32
	pending []backtrack
}

func newSearch(prog *program) *search {
	return &search{prog: prog, steps: initialSteps, slots: make([]int32, prog.slots)}
}

func (s *search) match(line []byte) (bool, error) {
	s.steps += stepsPerByte * int64(len(line)+1)
	for i := range s.slots {
		s.slots[i] = unset
	}
	for start := range len(line) + 1 {
		s.pending = append(s.pending[:0], backtrack{pc: s.prog.start, position: int32(start)})
		for len(s.pending) > 0 {
			r := s.pending[len(s.pending)-1]
			s.pending = s.pending[:len(s.pending)-1]
			if r.pc == unset {
				s.slots[r.slot] = r.position
			} else if found, err := s.follow(line, r.pc, r.position); found || err != nil {
				return found, err
			}
		}
	}
	return false, nil
}

// follow runs one path to its end, and pushes the alternatives onto s.pending.
func (s *search) follow(line []byte, pc, at int32) (bool, error) {
	for ok := true; ok; {
		if s.steps--; s.steps < 0 || len(s.pending) > maxPending {
			return false, ErrTooCostly
		}
		in := &s.prog.code[pc]
		pc = in.next
		switch in.op {
		case opMatch:
			return true, nil
		case opByte:
			ok = int(at) < len(line) && in.set.has(line[at])
			at++
		case opAnchor:
			ok = in.anchor.holds(sideAt(line, at-1), sideAt(line, at))
		case opFork:
			s.pending = append(s.pending, backtrack{pc: in.other, position: at})
		case opSave:
			s.pending = append(s.pending, backtrack{pc: unset, slot: in.slot, position: s.slots[in.slot]})
			s.slots[in.slot] = at
		case opBackref:
			at, ok = s.takeGroup(line, in.slot, at)
		case opLoop:
			if s.slots[in.slot] == at {
				pc = in.other
			}
		}
	}
	return false, nil
}

func (s *search) takeGroup(line []byte, slot, at int32) (after int32, ok bool) {
	start, end := s.slots[slot], s.slots[slot+1]
	if end == unset || int(end-start) > len(line[at:]) {
		return at, false
	}
	s.steps -= int64(end-start) / 256 // about what a step costs
	return at + end - start, bytes.HasPrefix(line[at:], line[start:end])
}

func sideAt(line []byte, i int32) side {
	if i < 0 || int(i) >= len(line) {
		return edge
	}
	return sideOf(line[i])
}
