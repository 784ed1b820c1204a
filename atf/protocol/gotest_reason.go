package protocol

import (
	"slices"
	"strings"
)

// goMessages are the messages of one test: the first few and the latest few. Its
// methods accept nil.
type goMessages struct {
	kept []goMessage
	// open says that the latest message began with a newline, as testify's do, so
	// that its text is in the lines that follow.
	open bool
}

func (m *goMessages) add(event goEvent) {
	switch {
	case m == nil:
	case event.action == goLog:
		if len(m.kept) == maxListed {
			m.kept = slices.Delete(m.kept, maxListed/2, maxListed/2+1)
		}
		m.kept, m.open = append(m.kept, event.message), event.message.text == ""
	case event.action == goLogMore && m.open:
		latest := &m.kept[len(m.kept)-1]
		latest.text = oneLine(latest.text + "\n" + strings.Join(strings.Fields(event.message.text), " "))
		m.open = len(latest.text) < maxExcerpt
	}
}

// likely returns the messages that may have come from that kind of call, the
// likeliest first. Go prints all kinds alike, so it looks at the test's source. Where
// that does not tell, the message from furthest down the test's file is taken: a test
// ends at Fatal or Skip, and the cleanups that log afterwards were set up above it.
func (m *goMessages) likely(wanted goCall, source *goSource) []goMessage {
	if m == nil {
		return nil
	}
	if len(m.kept) == 1 && wanted == goSkipCall { // The usual skip is not worth reading the binary for.
		return m.kept
	}
	byCall := map[goCall][]goMessage{}
	for _, message := range m.kept {
		call := source.callAt(message.file, message.line)
		byCall[call] = append(byCall[call], message)
	}
	return append(byCall[wanted], furthestDownFirst(byCall[goUnknownCall])...)
}

func furthestDownFirst(candidates []goMessage) []goMessage {
	if len(candidates) == 0 {
		return nil
	}
	best := 0
	for i, message := range candidates {
		leader := candidates[best]
		if message.file == leader.file && message.line >= leader.line ||
			message.file != leader.file && (isGoTestFile(message.file) || !isGoTestFile(leader.file)) {
			best = i
		}
	}
	return slices.Concat(candidates[best:best+1], candidates[:best], candidates[best+1:])
}

func isGoTestFile(name string) bool { return strings.HasSuffix(name, "_test.go") }

// A goCall is the kind of call that printed a message.
type goCall uint8

const (
	// goUnknownCall is also that of a helper, which may do anything.
	goUnknownCall goCall = iota
	goLogCall
	goFailureCall
	goSkipCall
)
