package ere

import (
	"errors"
	"fmt"
	"strings"
)

var errOpenBracket = errors.New(`[ is not closed; write \[ for the character`)

// bracket reads what follows the [ of a bracket expression.
func (p *parser) bracket() (*node, error) {
	n := &node{kind: kindSet}
	inverted := p.accept("^")
	for first := true; first || !p.accept("]"); first = false {
		if !first && p.atRangeDash() {
			return nil, errors.New("a - in brackets must come first, last or inside a range")
		}
		if err := p.bracketItem(&n.set); err != nil {
			return nil, err
		}
	}
	if inverted {
		n.set.invert()
	}
	return n, nil
}

func (p *parser) atRangeDash() bool {
	return len(p.rest) > 1 && p.rest[0] == '-' && p.rest[1] != ']'
}

func (p *parser) bracketItem(set *byteSet) error {
	switch {
	case p.accept("[:"):
		name, err := p.nameBefore(":]")
		if err == nil && classRanges(name) == "" {
			err = fmt.Errorf("[:%s:] is no character class", name)
		}
		set.addRanges(classRanges(name))
		return err
	case p.accept("[="):
		c, err := p.namedByte("=]")
		set.addRange(c, c)
		return err
	}
	first, err := p.rangeEnd()
	last := first
	if err == nil && p.atRangeDash() {
		p.next()
		last, err = p.rangeEnd()
	}
	if err == nil && last < first {
		err = fmt.Errorf("the range from %q to %q runs backwards", first, last)
	}
	set.addRange(first, last)
	return err
}

func (p *parser) rangeEnd() (byte, error) {
	switch {
	case p.rest == "":
		return 0, errOpenBracket
	case p.accept("[."):
		return p.namedByte(".]")
	case p.accept("[:"), p.accept("[="):
		return 0, errors.New("a range cannot end in a class")
	}
	return p.next(), nil
}

func (p *parser) nameBefore(closer string) (string, error) {
	name, rest, found := strings.Cut(p.rest, closer)
	if !found {
		return "", errOpenBracket
	}
	p.rest = rest
	return name, nil
}

// namedByte reads the inside of [.c.] or [=c=], which in the C locale are both c.
func (p *parser) namedByte(closer string) (byte, error) {
	name, err := p.nameBefore(closer)
	if err != nil {
		return 0, err
	}
	if len(name) != 1 {
		return 0, fmt.Errorf("the collating element %q is not a single byte", name)
	}
	return name[0], nil
}
