package ere

import (
	"errors"
	"fmt"
	"strings"
)

const (
	maxCount  = 32767 // glibc's RE_DUP_MAX
	maxDepth  = 1000  // of groups, and of repetitions in a row
	maxGroup  = 9     // the last one that a back-reference can name
	unbounded = -1
)

type kind uint8

const (
	kindSet kind = iota
	kindAnchor
	kindBackref
	kindGroup
	kindRepeat
	kindSequence
	kindChoice
)

type node struct {
	kind     kind
	set      byteSet // kindSet
	anchor   anchor  // kindAnchor
	group    int     // kindGroup, kindBackref
	min, max int     // kindRepeat
	children []*node
}

type parser struct {
	rest   string
	depth  int
	groups int
	closed uint // a bit for each group that a back-reference may name here
}

func parse(pattern string) (*node, error) {
	p := parser{rest: pattern}
	return p.choice()
}

func (p *parser) accept(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

func (p *parser) next() byte {
	c := p.rest[0]
	p.rest = p.rest[1:]
	return c
}

func (p *parser) choice() (*node, error) {
	choice := &node{kind: kindChoice}
	before, after := p.closed, p.closed
	for {
		p.closed = before // one branch cannot refer to another's groups
		branch, err := p.sequence()
		if err != nil {
			return nil, err
		}
		choice.children = append(choice.children, branch)
		after |= p.closed
		if !p.accept("|") {
			p.closed = after
			return choice, nil
		}
	}
}

func (p *parser) sequence() (*node, error) {
	sequence := &node{kind: kindSequence}
	for p.rest != "" && p.rest[0] != '|' && (p.rest[0] != ')' || p.depth == 0) {
		item, err := p.atom()
		if err == nil && item.kind != kindAnchor {
			item, err = p.repetitions(item)
		}
		if err != nil {
			return nil, err
		}
		sequence.children = append(sequence.children, item)
	}
	return sequence, nil
}

func (p *parser) atRepetition() bool {
	if len(p.rest) > 1 && p.rest[0] == '{' {
		return isDigit(p.rest[1]) || p.rest[1] == ','
	}
	return p.rest != "" && strings.IndexByte("*+?", p.rest[0]) >= 0
}

func (p *parser) repetitions(item *node) (*node, error) {
	for n := 0; p.atRepetition(); n++ {
		if n == maxDepth {
			return nil, fmt.Errorf("more than %d repetitions in a row", maxDepth)
		}
		item = &node{kind: kindRepeat, max: unbounded, children: []*node{item}}
		switch p.next() {
		case '+':
			item.min = 1
		case '?':
			item.max = 1
		case '{':
			if err := p.counts(item); err != nil {
				return nil, err
			}
		}
	}
	return item, nil
}

// counts reads what follows the brace of {N}, {N,}, {,M} or {N,M}.
func (p *parser) counts(repeat *node) error {
	repeat.min = p.number(0)
	repeat.max = repeat.min
	if p.accept(",") {
		repeat.max = p.number(unbounded)
	}
	switch {
	case !p.accept("}"):
		return errors.New("a count must look like {N}, {N,} or {N,M}")
	case max(repeat.min, repeat.max) > maxCount:
		return fmt.Errorf("a count is above %d", maxCount)
	case repeat.max != unbounded && repeat.max < repeat.min:
		return fmt.Errorf("the counts of {%d,%d} are out of order", repeat.min, repeat.max)
	}
	return nil
}

func (p *parser) number(absent int) int {
	if p.rest == "" || !isDigit(p.rest[0]) {
		return absent
	}
	n := 0
	for p.rest != "" && isDigit(p.rest[0]) {
		n = min(n*10+int(p.next()-'0'), maxCount+1)
	}
	return n
}

func (p *parser) atom() (*node, error) {
	switch {
	case p.atRepetition():
		return nil, fmt.Errorf(`%c has nothing to repeat; write \%[1]c for the character`, p.rest[0])
	case p.accept("[[:<:]]"):
		return anchorNode(wordStart), nil
	case p.accept("[[:>:]]"):
		return anchorNode(wordEnd), nil
	}
	switch c := p.next(); c {
	case '^':
		return anchorNode(lineStart), nil
	case '$':
		return anchorNode(lineEnd), nil
	case '.':
		return setNode("", true), nil
	case '(':
		return p.group()
	case '[':
		return p.bracket()
	case '\\':
		return p.escape()
	default:
		return byteNode(c), nil
	}
}

func (p *parser) group() (*node, error) {
	if p.depth++; p.depth > maxDepth {
		return nil, fmt.Errorf("groups nest more than %d deep", maxDepth)
	}
	p.groups++
	number := p.groups
	inner, err := p.choice()
	if err != nil {
		return nil, err
	}
	if !p.accept(")") {
		return nil, errors.New(`( is not closed; write \( for the character`)
	}
	p.depth--
	if number <= maxGroup {
		p.closed |= 1 << number
	}
	return &node{kind: kindGroup, group: number, children: []*node{inner}}, nil
}

func (p *parser) escape() (*node, error) {
	if p.rest == "" {
		return nil, errors.New("it ends in a backslash")
	}
	switch c := p.next(); c {
	case '1', '2', '3', '4', '5', '6', '7', '8', '9':
		if p.closed&(1<<(c-'0')) == 0 {
			return nil, fmt.Errorf(`\%c names no group that ends before it`, c)
		}
		return &node{kind: kindBackref, group: int(c - '0')}, nil
	case 'w', 'W':
		return setNode(wordRanges, c == 'W'), nil
	case 's', 'S':
		return setNode(spaceRanges, c == 'S'), nil
	case '`':
		return anchorNode(lineStart), nil
	case '\'':
		return anchorNode(lineEnd), nil
	case '<':
		return anchorNode(wordStart), nil
	case '>':
		return anchorNode(wordEnd), nil
	case 'b':
		return anchorNode(wordBoundary), nil
	case 'B':
		return anchorNode(notWordBoundary), nil
	default:
		return byteNode(c), nil
	}
}

func anchorNode(a anchor) *node { return &node{kind: kindAnchor, anchor: a} }

func byteNode(c byte) *node {
	n := &node{kind: kindSet}
	n.set.addRange(c, c)
	return n
}

func setNode(ranges string, inverted bool) *node {
	n := &node{kind: kindSet}
	n.set.addRanges(ranges)
	if inverted {
		n.set.invert()
	}
	return n
}
