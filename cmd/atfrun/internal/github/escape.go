package github

import "fmt"

// A Line is the state of an unfinished line: enough to tell whether its next byte
// would make it a command. The zero value is the start of a line.
//
// The runner takes "::" after any white space, and "##[" anywhere. It ends a line at CR too.
type Line struct {
	lead lead
	// hashes counts the "#" at the end of the line, up to two.
	hashes int
}

// A lead is what a line begins with.
type lead uint8

const (
	onlyBlanks lead = iota
	blanksAndColon
	somethingElse
)

func (l *Line) becomesCommand(c byte) bool {
	return c == ':' && l.lead == blanksAndColon || c == '[' && l.hashes == 2
}

func (l *Line) add(c byte) {
	switch {
	case c == '\n' || c == '\r':
		l.lead = onlyBlanks
	case l.lead == onlyBlanks && (c <= ' ' || c >= 0x80): // the latter may be part of a Unicode blank
	case l.lead == onlyBlanks && c == ':':
		l.lead = blanksAndColon
	default:
		l.lead = somethingElse
	}
	if c == '#' {
		l.hashes = min(l.hashes+1, 2)
	} else {
		l.hashes = 0
	}
}

// Escape returns data with every command of the runner defused. own is the current line of
// data's stream. shared is the current line of all the streams together, since they may go
// down one pipe. Escape checks and advances both.
//
// The byte that would complete a command's mark is written as \u003a or \u005b. So nothing
// is held back between writes, and JSON, where a mark can only be in a string, keeps its meaning.
//
// The runner's own "stop-commands" is no substitute: its token would be in the way of whatever
// reads stdout, and could be overtaken by what is on stderr.
func Escape(data []byte, own, shared *Line) []byte {
	var escaped []byte
	copied := 0
	for at, c := range data {
		if own.becomesCommand(c) || shared.becomesCommand(c) {
			escaped = fmt.Appendf(append(escaped, data[copied:at]...), `\u%04x`, c)
			copied, c = at+1, '\\'
		}
		own.add(c)
		shared.add(c)
	}
	if copied == 0 {
		return data
	}
	return append(escaped, data[copied:]...)
}
