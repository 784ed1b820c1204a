package ere

import "fmt"

// maxSize bounds a pattern's nodes once its counts are written out.
const maxSize = 250_000

type opcode uint8

const (
	opMatch   opcode = iota
	opByte           // take one byte of set
	opAnchor         // go on if anchor holds
	opFork           // go on at both next and other
	opSave           // keep the position in slot
	opBackref        // take again the text between slot and slot+1
	opLoop           // go on at next if past the position in slot, else at other
)

type instruction struct {
	op          opcode
	anchor      anchor
	next, other int32
	slot        int32
	set         *byteSet
}

// A program is a nondeterministic automaton. Instruction 0 is its opMatch.
type program struct {
	code        []instruction
	start       int32
	slots       int32 // two for each group up to maxGroup, then one for each loop
	hasBackrefs bool
	size        int
}

func compile(tree *node) (*program, error) {
	p := &program{code: []instruction{{op: opMatch}}, slots: 2 * (maxGroup + 1)}
	p.start = p.emit(tree, 0)
	if p.size > maxSize {
		return nil, fmt.Errorf("with its counts written out it has more than %d parts", maxSize)
	}
	return p, nil
}

func (p *program) add(in instruction) int32 {
	p.code = append(p.code, in)
	return int32(len(p.code) - 1)
}

// emit adds the code for n, to be followed by next, and returns its entry.
func (p *program) emit(n *node, next int32) int32 {
	if p.size++; p.size > maxSize {
		return next
	}
	switch n.kind {
	case kindSet:
		return p.add(instruction{op: opByte, set: &n.set, next: next})
	case kindAnchor:
		return p.add(instruction{op: opAnchor, anchor: n.anchor, next: next})
	case kindBackref:
		p.hasBackrefs = true
		return p.add(instruction{op: opBackref, slot: int32(2 * n.group), next: next})
	case kindGroup:
		if n.group > maxGroup {
			return p.emit(n.children[0], next)
		}
		slot := int32(2 * n.group)
		end := p.add(instruction{op: opSave, slot: slot + 1, next: next})
		return p.add(instruction{op: opSave, slot: slot, next: p.emit(n.children[0], end)})
	case kindRepeat:
		return p.emitRepeat(n, next)
	case kindSequence:
		for i := len(n.children) - 1; i >= 0; i-- {
			next = p.emit(n.children[i], next)
		}
		return next
	default:
		entry := p.emit(n.children[0], next)
		for _, branch := range n.children[1:] {
			entry = p.add(instruction{op: opFork, next: entry, other: p.emit(branch, next)})
		}
		return entry
	}
}

func (p *program) emitRepeat(n *node, next int32) int32 {
	body, entry, required := n.children[0], next, n.min
	if n.max == unbounded {
		var firstRound int32
		entry, firstRound = p.emitLoop(body, next)
		if required > 0 { // one copy serves x+, or nested ones would double at each level
			entry = firstRound
			required--
		}
	}
	for i := n.min; i < n.max && p.size <= maxSize; i++ {
		entry = p.add(instruction{op: opFork, next: p.emit(body, entry), other: next})
	}
	for i := 0; i < required && p.size <= maxSize; i++ {
		entry = p.emit(body, entry)
	}
	return entry
}

// emitLoop returns the entries for body* and for body+. A round that takes no
// byte is the last, or a search would never leave the loop.
func (p *program) emitLoop(body *node, next int32) (star, plus int32) {
	slot := p.slots
	p.slots++
	star = p.add(instruction{op: opFork, other: next})
	again := p.add(instruction{op: opLoop, slot: slot, next: star, other: next})
	plus = p.add(instruction{op: opSave, slot: slot, next: p.emit(body, again)})
	p.code[star].next = plus
	return star, plus
}
