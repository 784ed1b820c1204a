package luafile

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// A matcher tries a Lua pattern on a string by backtracking. Its work counts
// as instructions, since a short pattern can take exponential time.
type matcher struct {
	*evaluation
	subject, pattern string
	anchored         bool

	// start and end delimit the latest match.
	start, end int
	captures   []capture
	depth      int
}

type capture struct {
	start, end int
	// A capture is open until its ")" is reached. An empty "()" yields its position.
	open, position bool
}

const (
	maxCaptures   = 32
	maxMatchDepth = 200
)

func (e *evaluation) newMatcher(subject, pattern string, mayAnchor bool) *matcher {
	m := &matcher{evaluation: e, subject: subject, pattern: pattern}
	if mayAnchor {
		m.pattern, m.anchored = strings.CutPrefix(pattern, "^")
	}
	return m
}

// search finds the first match that starts at or after from.
func (m *matcher) search(from int) bool {
	for m.start = from; m.start <= len(m.subject); m.start++ {
		m.captures, m.depth = m.captures[:0], 0
		if m.try(m.start, m.pattern) {
			return true
		}
		if m.anchored {
			break
		}
	}
	return false
}

func (m *matcher) whole() string { return m.subject[m.start:m.end] }

func (m *matcher) captured() []lua.LValue {
	values := make([]lua.LValue, len(m.captures))
	for i, c := range m.captures {
		switch {
		case c.open:
			fail(m.state, "unfinished capture")
		case c.position:
			values[i] = lua.LNumber(c.start + 1)
		default:
			values[i] = lua.LString(m.subject[c.start:c.end])
		}
	}
	return values
}

// values returns the captures, or the whole match if the pattern has none.
func (m *matcher) values() []lua.LValue {
	if len(m.captures) == 0 {
		return []lua.LValue{lua.LString(m.whole())}
	}
	return m.captured()
}

// try reports whether the rest of the pattern matches at i, and then sets m.end.
func (m *matcher) try(i int, pattern string) bool {
	if m.depth++; m.depth > maxMatchDepth {
		fail(m.state, "pattern too complex")
	}
	defer func() { m.depth-- }()
	for ok := true; ok; {
		m.charge(1)
		switch {
		case pattern == "" || pattern == "$" && i == len(m.subject):
			m.end = i
			return true
		case pattern == "$":
			return false
		case pattern[0] == '(':
			return m.openCapture(i, pattern[1:])
		case pattern[0] == ')':
			return m.closeCapture(i, pattern[1:])
		case len(pattern) > 1 && pattern[0] == '%' && strings.IndexByte("bf"+digits, pattern[1]) >= 0:
			i, pattern, ok = m.special(i, pattern[1], pattern[2:])
		default:
			class, rest := m.cutClass(pattern)
			if rest != "" && strings.IndexByte("?*+-", rest[0]) >= 0 {
				return m.repeat(i, class, rest[0], rest[1:])
			}
			i, pattern, ok = i+1, rest, m.accepts(class, i)
		}
	}
	return false
}

func (m *matcher) repeat(i int, class string, quantifier byte, rest string) bool {
	if quantifier == '-' {
		for ; !m.try(i, rest); i++ {
			if !m.accepts(class, i) {
				return false
			}
		}
		return true
	}
	n := 0
	for m.accepts(class, i+n) && (quantifier != '?' || n == 0) {
		n++
	}
	m.charge(n)
	for ; n > 0; n-- {
		if m.try(i+n, rest) {
			return true
		}
	}
	return quantifier != '+' && m.try(i, rest)
}

func (m *matcher) openCapture(i int, rest string) bool {
	if len(m.captures) == maxCaptures {
		fail(m.state, "too many captures")
	}
	rest, position := strings.CutPrefix(rest, ")")
	m.captures = append(m.captures, capture{start: i, end: i, open: !position, position: position})
	if m.try(i, rest) {
		return true
	}
	m.captures = m.captures[:len(m.captures)-1]
	return false
}

func (m *matcher) closeCapture(i int, rest string) bool {
	n := len(m.captures) - 1
	for n >= 0 && !m.captures[n].open {
		n--
	}
	if n < 0 {
		fail(m.state, "invalid pattern capture")
	}
	m.captures[n].end, m.captures[n].open = i, false
	matched := m.try(i, rest)
	m.captures[n].open = !matched
	return matched
}

// special matches %b, %f or a back-reference, and returns the next offset and the rest of the pattern.
func (m *matcher) special(i int, kind byte, rest string) (int, string, bool) {
	switch kind {
	case 'b':
		if len(rest) < 2 {
			fail(m.state, "malformed pattern (missing arguments to '%%b')")
		}
		n := balancedLength(m.subject[i:], rest[0], rest[1])
		return i + n, rest[2:], n > 0
	case 'f':
		if !strings.HasPrefix(rest, "[") {
			fail(m.state, "missing '[' after '%%f' in pattern")
		}
		set, rest := m.cutClass(rest)
		return i, rest, !inClass(set, m.byteAt(i-1)) && inClass(set, m.byteAt(i))
	}
	n := int(kind) - '1'
	if n < 0 || n >= len(m.captures) || m.captures[n].open {
		fail(m.state, "invalid capture index %%%c", kind)
	}
	earlier := m.subject[m.captures[n].start:m.captures[n].end]
	return i + len(earlier), rest, !m.captures[n].position && strings.HasPrefix(m.subject[i:], earlier)
}

// byteAt returns NUL beyond either end of the subject, as %f requires.
func (m *matcher) byteAt(i int) byte {
	if i < 0 || i >= len(m.subject) {
		return 0
	}
	return m.subject[i]
}

func balancedLength(s string, opening, closing byte) int {
	if s == "" || s[0] != opening {
		return 0
	}
	for i, depth := 1, 1; i < len(s); i++ {
		switch s[i] {
		case closing:
			if depth--; depth == 0 {
				return i + 1
			}
		case opening:
			depth++
		}
	}
	return 0
}

// cutClass splits off what matches one byte: "x", ".", "%a" or "[...]".
func (m *matcher) cutClass(pattern string) (class, rest string) {
	switch {
	case pattern == "%":
		fail(m.state, "malformed pattern (ends with '%%')")
	case pattern[0] == '%':
		return pattern[:2], pattern[2:]
	case pattern[0] == '[':
		first := len(pattern) - len(strings.TrimPrefix(pattern[1:], "^"))
		for i := first; i < len(pattern); i++ {
			if pattern[i] == '%' {
				i++
			} else if pattern[i] == ']' && i > first {
				return pattern[:i+1], pattern[i+1:]
			}
		}
		fail(m.state, "malformed pattern (missing ']')")
	}
	return pattern[:1], pattern[1:]
}

func (m *matcher) accepts(class string, i int) bool {
	return i < len(m.subject) && (class == "." || inClass(class, m.subject[i]))
}

func inClass(class string, c byte) bool {
	switch {
	case len(class) == 1:
		return class[0] == c
	case class[0] == '%':
		return inNamedClass(class[1], c)
	}
	set, negated := strings.CutPrefix(class[1:len(class)-1], "^")
	for found := false; set != ""; {
		switch {
		case set[0] == '%' && len(set) > 1:
			found, set = inNamedClass(set[1], c), set[2:]
		case len(set) > 2 && set[1] == '-':
			found, set = set[0] <= c && c <= set[2], set[3:]
		default:
			found, set = set[0] == c, set[1:]
		}
		if found {
			return !negated
		}
	}
	return negated
}

func inNamedClass(name, c byte) bool {
	letter, graphic := 'a' <= c|0x20 && c|0x20 <= 'z', ' ' < c && c < 0x7f
	var in bool
	switch name | 0x20 {
	case 'a':
		in = letter
	case 'c':
		in = c < ' ' || c == 0x7f
	case 'd':
		in = isDigit(c)
	case 'g':
		in = graphic
	case 'l':
		in = letter && c >= 'a'
	case 'p':
		in = graphic && !letter && !isDigit(c)
	case 's':
		in = strings.IndexByte(blanks, c) >= 0
	case 'u':
		in = letter && c < 'a'
	case 'w':
		in = letter || isDigit(c)
	case 'x':
		in = isDigit(c) || letter && c|0x20 <= 'f'
	case 'z':
		in = c == 0
	default:
		return name == c
	}
	return in == (name >= 'a') // A capital names the complement.
}
