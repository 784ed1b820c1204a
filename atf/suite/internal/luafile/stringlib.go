package luafile

import (
	"fmt"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// stringFunctions replace the library's, which differ from Lua 5.2's: its format
// is Go's, upper and lower change more than ASCII, byte returns too many values,
// and its patterns lack %f and cannot be stopped at a limit.
func (e *evaluation) stringFunctions() map[string]lua.LGFunction {
	return map[string]lua.LGFunction{
		"byte":   byteValues,
		"find":   e.find,
		"format": e.format,
		"gmatch": e.gmatch,
		"gsub":   e.gsub,
		"lower":  changeCase('A', 'Z'),
		"match":  e.match,
		"rep":    e.rep,
		"upper":  changeCase('a', 'z'),
	}
}

// checkStringSize ends the evaluation if a string of size bytes would be too long.
func (e *evaluation) checkStringSize(size float64) {
	if size > maxString {
		e.abort("a string would be longer than %d MiB; does it grow without end?", maxString>>20)
	}
}

// concatenate is Lua's "..".
func (e *evaluation) concatenate(state *lua.LState) int {
	const bytesPerStep = 64
	left, right := state.Get(1), state.Get(2)
	a, aIsText := asText(left)
	b, bIsText := asText(right)
	if aIsText && bIsText {
		e.checkStringSize(float64(len(a) + len(b)))
		e.charge((len(a) + len(b)) / bytesPerStep)
		return push(state, lua.LString(a+b))
	}
	for _, operand := range []lua.LValue{left, right} {
		if method := state.GetMetaField(operand, "__concat"); method != lua.LNil {
			push(state, method, left, right)
			state.Call(2, 1)
			return 1
		}
	}
	if aIsText {
		left = right
	}
	fail(state, "attempt to concatenate a %v value", left.Type())
	return 0
}

// fromStart turns a position that may count from the end into one that counts from 1.
func fromStart(position, length int) int {
	if position < 0 {
		return max(length+position+1, 0)
	}
	return position
}

func byteValues(state *lua.LState) int {
	s := textArgument(state, 1)
	first := fromStart(integerArgument(state, 2, 1), len(s))
	last := min(fromStart(integerArgument(state, 3, first), len(s)), len(s))
	first = max(first, 1)
	for i := first; i <= last; i++ {
		state.Push(lua.LNumber(s[i-1]))
	}
	return max(last-first+1, 0)
}

func changeCase(first, last byte) lua.LGFunction {
	return func(state *lua.LState) int {
		changed := []byte(textArgument(state, 1))
		for i, c := range changed {
			if first <= c && c <= last {
				changed[i] ^= 'a' - 'A'
			}
		}
		return push(state, lua.LString(changed))
	}
}

func (e *evaluation) rep(state *lua.LState) int {
	piece, count, separator := textArgument(state, 1), integerArgument(state, 2, 0), optionalTextArgument(state, 3)
	if count <= 0 {
		return push(state, lua.LString(""))
	}
	e.checkStringSize(float64(len(piece)+len(separator)) * float64(count))
	return push(state, lua.LString(strings.Repeat(piece+separator, count-1)+piece))
}

func (e *evaluation) format(state *lua.LState) int {
	var out strings.Builder
	rest := textArgument(state, 1)
	for argument := 2; ; {
		before, after, found := strings.Cut(rest, "%")
		out.WriteString(before)
		if !found {
			return push(state, lua.LString(out.String()))
		}
		rest = strings.TrimLeft(after, "-+ #."+digits)
		flags := after[:len(after)-len(rest)]
		if width, precision, _ := strings.Cut(strings.TrimLeft(flags, "-+ #0"), "."); rest == "" || len(width) > 2 || len(precision) > 2 {
			fail(state, "invalid format '%%%s' to 'format'", flags)
		}
		if rest[0] == '%' {
			out.WriteByte('%')
		} else {
			piece := formatArgument(state, argument, flags, rest[0])
			e.checkStringSize(float64(out.Len() + len(piece)))
			out.WriteString(piece)
			argument++
		}
		rest = rest[1:]
	}
}

func formatArgument(state *lua.LState, n int, flags string, verb byte) string {
	switch verb {
	case 'd', 'i', 'u':
		return fmt.Sprintf("%"+flags+"d", int64(numberArgument(state, n)))
	case 'o', 'x', 'X':
		return fmt.Sprintf("%"+flags+string(rune(verb)), uint64(numberArgument(state, n)))
	case 'e', 'E', 'f', 'g', 'G':
		if !strings.Contains(flags, ".") {
			flags += ".6"
		}
		return fmt.Sprintf("%"+flags+string(rune(verb)), numberArgument(state, n))
	case 'c':
		return string([]byte{byte(integerArgument(state, n, 0))})
	case 's':
		return formatString(flags, toString(state, state.CheckAny(n)))
	case 'q':
		return quote(textArgument(state, n))
	}
	fail(state, "invalid option '%%%c' to 'format'", verb)
	return ""
}

// formatString counts bytes, where Go's %s counts characters.
func formatString(flags, s string) string {
	width, precision, cut := strings.Cut(strings.TrimLeft(flags, "-+ #0"), ".")
	if most, _ := strconv.Atoi(precision); cut {
		s = s[:min(len(s), max(most, 0))]
	}
	least, _ := strconv.Atoi(width)
	padding := strings.Repeat(" ", max(least-len(s), 0))
	if strings.Contains(flags, "-") {
		return s + padding
	}
	return padding + s
}

func quote(s string) string {
	out := []byte{'"'}
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\' || c == '\n':
			out = append(out, '\\', c)
		case c >= ' ' && c != 0x7f:
			out = append(out, c)
		case i+1 < len(s) && isDigit(s[i+1]):
			out = fmt.Appendf(out, `\%03d`, c)
		default:
			out = fmt.Appendf(out, `\%d`, c)
		}
	}
	return string(append(out, '"'))
}

func (e *evaluation) find(state *lua.LState) int {
	subject, pattern := textArgument(state, 1), textArgument(state, 2)
	from := max(fromStart(integerArgument(state, 3, 1), len(subject)), 1) - 1
	if from <= len(subject) && (state.ToBool(4) || !strings.ContainsAny(pattern, "^$*+?.([%-")) {
		if i := strings.Index(subject[from:], pattern); i >= 0 {
			return push(state, lua.LNumber(from+i+1), lua.LNumber(from+i+len(pattern)))
		}
		return push(state, lua.LNil)
	}
	m := e.newMatcher(subject, pattern, true)
	if !m.search(from) {
		return push(state, lua.LNil)
	}
	return push(state, lua.LNumber(m.start+1), lua.LNumber(m.end)) + push(state, m.captured()...)
}

func (e *evaluation) match(state *lua.LState) int {
	m := e.newMatcher(textArgument(state, 1), textArgument(state, 2), true)
	if !m.search(max(fromStart(integerArgument(state, 3, 1), len(m.subject)), 1) - 1) {
		return push(state, lua.LNil)
	}
	return push(state, m.values()...)
}

func (e *evaluation) gmatch(state *lua.LState) int {
	m := e.newMatcher(textArgument(state, 1), textArgument(state, 2), false)
	from := 0
	return push(state, state.NewFunction(func(state *lua.LState) int {
		if !m.search(from) {
			return push(state, lua.LNil)
		}
		from = max(m.end, m.start+1)
		return push(state, m.values()...)
	}))
}

func (e *evaluation) gsub(state *lua.LState) int {
	m := e.newMatcher(textArgument(state, 1), textArgument(state, 2), true)
	state.CheckTypes(3, lua.LTString, lua.LTNumber, lua.LTTable, lua.LTFunction)
	limit := integerArgument(state, 4, len(m.subject)+1)
	if m.anchored {
		limit = min(limit, 1)
	}
	var out strings.Builder
	copied, count := 0, 0
	for from := 0; count < limit && m.search(from); count++ {
		piece := e.replacement(state, m)
		e.checkStringSize(float64(out.Len() + len(piece)))
		out.WriteString(m.subject[copied:m.start])
		out.WriteString(piece)
		copied, from = m.end, max(m.end, m.start+1)
	}
	return push(state, lua.LString(out.String()+m.subject[copied:]), lua.LNumber(count))
}

func (e *evaluation) replacement(state *lua.LState, m *matcher) string {
	var value lua.LValue
	switch source := state.Get(3).(type) {
	case *lua.LTable:
		value = state.GetTable(source, m.values()[0])
	case *lua.LFunction:
		state.Push(source)
		state.Call(push(state, m.values()...), 1)
		value = state.Get(-1)
		state.Pop(1)
	default:
		return e.expand(state, textArgument(state, 3), m)
	}
	if lua.LVIsFalse(value) {
		return m.whole()
	}
	piece, ok := asText(value)
	if !ok {
		fail(state, "invalid replacement value (a %v)", value.Type())
	}
	return piece
}

// expand fills in the %0 to %9 of a replacement.
func (e *evaluation) expand(state *lua.LState, template string, m *matcher) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(template, "%")
		out.WriteString(before)
		switch {
		case !found:
			return out.String()
		case strings.HasPrefix(after, "%"):
			out.WriteByte('%')
		case strings.HasPrefix(after, "0"):
			out.WriteString(m.whole())
		case after != "" && isDigit(after[0]) && int(after[0]-'1') < max(len(m.captures), 1):
			out.WriteString(m.values()[after[0]-'1'].String())
		default:
			fail(state, "invalid use of '%%' in replacement string")
		}
		e.checkStringSize(float64(out.Len()))
		template = after[1:]
	}
}
