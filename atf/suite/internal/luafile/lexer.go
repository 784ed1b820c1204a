package luafile

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	digits = "0123456789"
	blanks = " \t\n\v\f\r"
)

// toLua51 rewrites the tokens of Lua 5.2 that the library's 5.1 parser rejects
// or reads differently. Every token stays on its line. It reports bad strings
// and characters, starting with name and the line, and leaves other mistakes to the parser.
func toLua51(name, text string) (string, error) {
	var out strings.Builder
	out.Grow(len(text))
	i := 0
	if strings.HasPrefix(text, "#") {
		i = lineLength(text)
	}
	for i < len(text) {
		var n int
		var token string
		var err error
		switch c := text[i]; {
		case c == '"' || c == '\'':
			n, token, err = shortString(text[i:])
		case c >= utf8.RuneSelf:
			err = errors.New("a character that is not ASCII outside a string; is it a curly quote or a no-break space?")
		default:
			n, token = nextToken(text[i:])
		}
		if i += n; err != nil {
			return "", fmt.Errorf("%s:%d: %w", name, 1+strings.Count(text[:i], "\n"), err)
		}
		out.WriteString(token)
	}
	return out.String(), nil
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

// shortString is nextToken for a quoted string. With an error, the length is the offset of the mistake.
func shortString(text string) (int, string, error) {
	out, skippedLines, i := []byte{text[0]}, 0, 1
	for i < len(text) && text[i] != '\n' {
		switch rest := text[i:]; {
		case rest[0] == text[0]:
			return i + 1, string(append(out, rest[0])) + strings.Repeat("\n", skippedLines), nil
		case rest[0] != '\\':
			out, i = append(out, rest[0]), i+1
		case strings.HasPrefix(rest, `\z`):
			n := len(rest) - len(strings.TrimLeft(rest[2:], blanks))
			skippedLines, i = skippedLines+strings.Count(rest[:n], "\n"), i+n
		default:
			n, spelling, ok := escape(rest)
			if !ok {
				return i, "", fmt.Errorf(`invalid escape sequence '%s'; write \\ for a backslash, and \xHH or \0 to \255 for a byte`, rest[:n])
			}
			out, i = append(out, spelling...), i+n
		}
	}
	return i, "", errors.New("unterminated string; is a quote missing?")
}

// escape is nextToken for a backslash and what follows it. The parser checks
// nothing here: it would read \u{48} as "u{48}" and \256 as \0.
func escape(text string) (n int, spelling string, ok bool) {
	var value uint64
	var err error
	switch after := text[1:min(len(text), 4)]; {
	case strings.HasPrefix(after, "\r\n") || strings.HasPrefix(after, "\n\r"):
		return 3, text[:3], true
	case strings.HasPrefix(after, "x") && len(after) == 3:
		n = 4
		value, err = strconv.ParseUint(after[1:], 16, 8)
	case after != "" && isDigit(after[0]):
		n = 1 + len(after) - len(strings.TrimLeft(after, digits))
		value, err = strconv.ParseUint(text[1:n], 10, 8)
	default:
		_, size := utf8.DecodeRuneInString(text[1:])
		return 1 + size, text[:1+size], size == 1 && strings.ContainsAny(after[:1], "abfnrtv\\\"'\n\r")
	}
	// With three digits, a digit that follows cannot become part of the escape.
	return n, fmt.Sprintf(`\%03d`, value), err == nil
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
