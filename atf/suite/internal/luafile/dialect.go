package luafile

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const (
	digits = "0123456789"
	blanks = " \t\n\v\f\r"
)

// toLua51 respells what kyua's Lua 5.2 accepts and the library's parser does
// not, or reads differently. Every token stays on its line. Mistakes are
// passed on for the parser to report.
func toLua51(text string) string {
	if strings.HasPrefix(text, "#") {
		text = text[lineLength(text):]
	}
	var out strings.Builder
	out.Grow(len(text))
	for text != "" {
		n, respelled := nextToken(text)
		out.WriteString(respelled)
		text = text[n:]
	}
	return out.String()
}

// nextToken returns the length of what text starts with, and its new spelling.
func nextToken(text string) (int, string) {
	switch c := text[0]; {
	case strings.HasPrefix(text, "--"):
		if n := longBracketLength(text[2:]); n > 0 {
			return 2 + n, text[:2+n]
		}
		// The parser would take "--[=" for the start of a long comment.
		return lineLength(text), ""
	case c == '[':
		n := max(longBracketLength(text), 1)
		return n, text[:n]
	case c == '"' || c == '\'':
		return shortString(text)
	case strings.HasPrefix(text, ".."):
		n := len(text) - len(strings.TrimLeft(text, "."))
		return n, text[:n]
	case isDigit(c) || c == '.' && len(text) > 1 && isDigit(text[1]):
		return numeral(text)
	case isWordByte(c):
		n := 1
		for n < len(text) && isWordByte(text[n]) {
			n++
		}
		if text[:n] == "break" {
			return n, "do break end" // In 5.1 it must end its block.
		}
		return n, text[:n]
	case c == '\f' || c == '\v':
		return 1, " "
	}
	return 1, text[:1]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool { return isDigit(c) || c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z' }

func lineLength(text string) int {
	if n := strings.IndexByte(text, '\n'); n >= 0 {
		return n
	}
	return len(text)
}

// longBracketLength measures the "[==[ ... ]==]" that text starts with; 0 if it does not.
func longBracketLength(text string) int {
	rest, ok := strings.CutPrefix(text, "[")
	level := len(rest) - len(strings.TrimLeft(rest, "="))
	if !ok || !strings.HasPrefix(rest[level:], "[") {
		return 0
	}
	_, after, _ := strings.Cut(rest[level+1:], "]"+rest[:level]+"]")
	return len(text) - len(after)
}

// shortString replaces the escapes \xHH and \z.
func shortString(text string) (int, string) {
	var out strings.Builder
	copied, skippedLines, i := 0, 0, 1
	for i < len(text) && text[i] != text[0] && text[i] != '\n' {
		switch rest := text[i:]; {
		case rest[0] != '\\':
			i++
		case strings.HasPrefix(rest, `\z`):
			n := len(rest) - len(strings.TrimLeft(rest[2:], blanks))
			skippedLines += strings.Count(rest[:n], "\n")
			out.WriteString(text[copied:i])
			i += n
			copied = i
		case strings.HasPrefix(rest, `\x`) && len(rest) >= 4:
			value, err := strconv.ParseUint(rest[2:4], 16, 8)
			if err != nil {
				i += 2
				continue
			}
			fmt.Fprintf(&out, `%s\%03d`, text[copied:i], value)
			i += 4
			copied = i
		default:
			i += 2
		}
	}
	n := min(i+1, len(text))
	if copied == 0 {
		return n, text[:n]
	}
	return n, out.String() + text[copied:n] + strings.Repeat("\n", skippedLines)
}

// numeral writes in plain decimal a number that starts with 0, which the
// parser would read as octal or, with a hexadecimal fraction, not at all.
func numeral(text string) (int, string) {
	exponent := byte('e')
	if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X") {
		exponent = 'p'
	}
	n := 1
	for n < len(text) && (isWordByte(text[n]) || text[n] == '.' ||
		(text[n] == '+' || text[n] == '-') && text[n-1]|0x20 == exponent) {
		n++
	}
	if value, ok := parseNumber(text[:n]); ok && text[0] == '0' && !math.IsInf(value, 0) {
		return n, strconv.FormatFloat(value, 'f', -1, 64)
	}
	return n, text[:n]
}

// parseNumber reads a string as Lua 5.2's tonumber does.
func parseNumber(text string) (float64, bool) {
	text = strings.ToLower(strings.Trim(text, blanks))
	if strings.ContainsAny(text, "n_") { // "inf", "nan" and "1_000" are Go's.
		return 0, false
	}
	if strings.Contains(text, "x") && !strings.Contains(text, "p") {
		text += "p0"
	}
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil || math.IsInf(value, 0)
}

// asNumber converts a number, or a string that spells one.
func asNumber(value lua.LValue) (float64, bool) {
	switch v := value.(type) {
	case lua.LNumber:
		return float64(v), true
	case lua.LString:
		return parseNumber(string(v))
	}
	return 0, false
}

// asText converts a string, or a number as Lua 5.2 prints it.
func asText(value lua.LValue) (string, bool) {
	switch v := value.(type) {
	case lua.LString:
		return string(v), true
	case lua.LNumber:
		if math.IsInf(float64(v), 0) || math.IsNaN(float64(v)) {
			return strings.ToLower(strings.TrimPrefix(fmt.Sprint(float64(v)), "+")), true
		}
		return strconv.FormatFloat(float64(v), 'g', 14, 64), true
	}
	return "", false
}

// wholeNumber cuts off the fraction, as kyua does wherever it wants an integer.
func wholeNumber(value float64) string {
	return strconv.FormatFloat(math.Trunc(value)+0, 'f', 0, 64)
}
