// Package text escapes and formats what tests and users wrote, so that it cannot
// control a terminal, break a document or be run by a shell.
package text

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Line returns s as one line of printable text. Control characters, line ends and
// bytes that are not UTF-8 are escaped as in Go: \x1b, \n, \u202e.
func Line(s string) string { return escape(s, false) }

// Block is [Line] for captured output. It keeps tabs and line ends, reads CRLF as
// LF, and drops colour codes and Go's test frames, which would make the text hard to
// read if escaped.
func Block(s string) string { return escape(s, true) }

func escape(s string, block bool) string {
	var out strings.Builder
	copied := 0
	for at := 0; at < len(s); {
		if c := s[at]; ' ' <= c && c <= '~' || block && (c == '\n' || c == '\t') {
			at++
			continue
		}
		replacement, size, replace := escapeNext(s[at:], block)
		if replace {
			out.WriteString(s[copied:at])
			out.WriteString(replacement)
			copied = at + size
		}
		at += size
	}
	if copied == 0 {
		return s
	}
	out.WriteString(s[copied:])
	return out.String()
}

// escapeNext returns the replacement for the first size bytes of s, if they need one.
func escapeNext(s string, block bool) (replacement string, size int, replace bool) {
	if block {
		if strings.HasPrefix(s, "\r\n") || s[0] == goTestFrame {
			return "", 1, true
		}
		if size := colourCode(s); size > 0 {
			return "", size, true
		}
	}
	r, size := utf8.DecodeRuneInString(s)
	switch {
	case r == '\n':
		return `\n`, size, true
	case r == '\r':
		return `\r`, size, true
	case r == '\t':
		return `\t`, size, true
	case size == 1:
		const hex = "0123456789abcdef"
		return string([]byte{'\\', 'x', hex[s[0]>>4], hex[s[0]&15]}), size, true
	case Hazardous(r):
		return fmt.Sprintf(`\u%04x`, r), size, true
	}
	return "", size, false
}

// Hazardous reports whether r is a control character, reorders or breaks the
// text around it, or is forbidden in XML.
func Hazardous(r rune) bool {
	return r < ' ' || 0x7f <= r && r <= 0x9f ||
		0x2028 <= r && r <= 0x202e || 0x2066 <= r && r <= 0x2069 ||
		r == 0xfffe || r == 0xffff
}

// goTestFrame is the byte that a Go test binary puts before each of the framework's lines.
const goTestFrame = 0x16

// maxColourCode leaves room for a true-colour foreground and background.
const maxColourCode = 48

// colourCode returns the length of the SGR sequence that s starts with, or of
// the bare "erase to end of line" that gcc and grep put after each; else 0.
func colourCode(s string) int {
	if !strings.HasPrefix(s, "\x1b[") {
		return 0
	}
	if strings.HasPrefix(s, "\x1b[K") {
		return 3
	}
	for at := 2; at < min(len(s), maxColourCode); at++ {
		if s[at] == 'm' {
			return at + 1
		}
		if s[at] < '0' || s[at] > ';' {
			break
		}
	}
	return 0
}

// IncompleteSuffix returns the length of a possibly unfinished character, CRLF or colour code at
// the end of s. A caller that streams through [Block] holds those bytes back until more arrive.
func IncompleteSuffix(s string) int {
	end := s[max(0, len(s)-maxColourCode+1):]
	if at := strings.LastIndexByte(end, '\x1b'); at >= 0 {
		if rest := end[at+1:]; rest == "" || rest[0] == '[' && strings.Trim(rest[1:], "0123456789:;") == "" {
			return len(end) - at
		}
	}
	for size := 1; size < utf8.UTFMax && size <= len(s); size++ {
		if last := s[len(s)-size:]; last == "\r" || !utf8.FullRuneInString(last) {
			return size
		}
	}
	return 0
}

// Clip shortens valid UTF-8 to about limit bytes, marking the cut.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit] + "..."
}

// Markup escapes the result of [Line] or [Block] for XML or HTML, as content
// or within double quotes.
func Markup(s string) string {
	for _, pair := range [...][2]string{{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {`"`, "&quot;"}} {
		s = strings.ReplaceAll(s, pair[0], pair[1])
	}
	return s
}
