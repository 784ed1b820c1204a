package protocol

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// compileCMakeRegexp compiles an expression in CMake's dialect, for a text that has a
// rune for each byte. In that dialect "." matches a line end, "^" and "$" match only at
// the ends of the text, braces are ordinary, and a backslash makes the next byte
// ordinary, except within brackets, where it is ordinary itself.
func compileCMakeRegexp(expression string) (*regexp.Regexp, error) {
	t := regexpTranslator{rest: expression}
	t.out.WriteString("(?s)")
	if t.alternatives(0); t.err == nil && t.rest != "" {
		t.fail("it has a ) without a (")
	}
	if t.err != nil {
		return nil, t.err
	}
	return regexp.Compile(t.out.String())
}

// maxGroupDepth is more groups than any ctest allows in all.
const maxGroupDepth = 100

// A regexpTranslator writes an expression again in Go's dialect. Its methods report
// whether what they read can match the empty text, which CMake refuses to repeat.
type regexpTranslator struct {
	rest string
	out  strings.Builder
	err  error
}

func (t *regexpTranslator) fail(problem string) {
	if t.err == nil {
		t.rest, t.err = "", errors.New(problem)
	}
}

// take consumes the next byte if it is one of those given.
func (t *regexpTranslator) take(oneOf string) (b byte, ok bool) {
	if t.rest == "" || strings.IndexByte(oneOf, t.rest[0]) < 0 {
		return 0, false
	}
	return t.next(), true
}

func (t *regexpTranslator) next() byte {
	b := t.rest[0]
	t.rest = t.rest[1:]
	return b
}

func (t *regexpTranslator) literal(b byte) { fmt.Fprintf(&t.out, `\x%02x`, b) }

func (t *regexpTranslator) alternatives(depth int) (mayBeEmpty bool) {
	for {
		allMayBeEmpty := true
		for t.rest != "" && t.rest[0] != '|' && t.rest[0] != ')' {
			allMayBeEmpty = t.piece(depth) && allMayBeEmpty
		}
		mayBeEmpty = mayBeEmpty || allMayBeEmpty
		if _, more := t.take("|"); !more {
			return mayBeEmpty
		}
		t.out.WriteByte('|')
	}
}

func (t *regexpTranslator) piece(depth int) (mayBeEmpty bool) {
	mayBeEmpty = t.atom(depth)
	repeat, ok := t.take("*+?")
	if !ok {
		return mayBeEmpty
	}
	if mayBeEmpty && repeat != '?' {
		t.fail("it repeats what may be empty")
	}
	t.out.WriteByte(repeat)
	return repeat != '+'
}

func (t *regexpTranslator) atom(depth int) (mayBeEmpty bool) {
	switch b := t.next(); b {
	case '^', '$':
		t.out.WriteString("(?:" + string(b) + ")")
		return true
	case '(':
		if depth == maxGroupDepth {
			t.fail("it has too many groups")
		}
		t.out.WriteString("(?:")
		mayBeEmpty = t.alternatives(depth + 1)
		if _, closed := t.take(")"); !closed {
			t.fail("it has a ( without a )")
		}
		t.out.WriteByte(')')
	case '*', '+', '?':
		t.fail("its " + string(b) + " follows nothing that can be repeated")
	case '[':
		t.brackets()
	case '.':
		t.out.WriteByte('.')
	case '\\':
		if t.rest == "" {
			t.fail("it ends in a backslash")
		} else {
			t.literal(t.next())
		}
	default:
		t.literal(b)
	}
	return mayBeEmpty
}

// brackets lets a range start where the last one ended, as in [a-c-e].
func (t *regexpTranslator) brackets() {
	t.out.WriteByte('[')
	if _, negated := t.take("^"); negated {
		t.out.WriteByte('^')
	}
	var last byte
	for first := true; t.rest != ""; first = false {
		b := t.next()
		switch {
		case b == ']' && !first:
			t.out.WriteByte(']')
			return
		case b == '-' && !first && t.rest != "" && t.rest[0] != ']':
			if b = t.next(); b < last {
				t.fail("it has a range that runs backwards")
			}
			t.literal(last)
			t.out.WriteByte('-')
		}
		t.literal(b)
		last = b
	}
	t.fail("it has a [ without a ]")
}
