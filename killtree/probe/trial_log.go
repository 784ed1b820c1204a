package probe

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A trialLog holds a trial's timeline and the messages from its fixtures.
type trialLog struct {
	began time.Time
	news  chan struct{} // is given a value, if it has room, after each message

	mu       sync.Mutex
	events   []Event
	messages []message
	err      error // a failure that a fixture reported
}

type message struct {
	name string
	pid  int
	kind messageKind
}

func (log *trialLog) note(who, format string, args ...any) {
	log.mu.Lock()
	defer log.mu.Unlock()
	log.events = append(log.events, Event{milliseconds(time.Since(log.began)), who, fmt.Sprintf(format, args...)})
}

func (log *trialLog) timeline() []Event {
	log.mu.Lock()
	defer log.mu.Unlock()
	return slices.Clone(log.events)
}

// listen records messages until every fixture has closed the pipe.
func (log *trialLog) listen(pipe io.Reader) {
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		log.record(lines.Text())
		select {
		case log.news <- struct{}{}:
		default:
		}
	}
	_, _ = io.Copy(io.Discard, pipe) // after a line too long to be a message
}

func (log *trialLog) record(line string) {
	if log.failure() != nil {
		return // The rest is a stack trace, or follows from the failure.
	}
	m, detail, isMessage := parseMessage(line)
	if !isMessage {
		log.note("stderr", "%s", line)
	} else if m.kind != saysMark {
		log.note(m.name, "says: %s", strings.TrimSpace(string(m.kind)+" "+detail))
	}

	log.mu.Lock()
	defer log.mu.Unlock()
	switch {
	case m.kind == saysLacks:
		log.err = unavailable(detail)
	case m.kind == saysFailed:
		log.err = fmt.Errorf("%s: %s", m.name, detail)
	case isMessage:
		log.messages = append(log.messages, m)
	case isCrash(line):
		log.err = fmt.Errorf("a fixture crashed: %s", line)
	}
}

func messageLine(name string, pid int, kind messageKind, detail string) string {
	return fmt.Sprintf("%s %d %s %s\n", name, pid, kind, detail)
}

func parseMessage(line string) (m message, detail string, ok bool) {
	fields := strings.SplitN(line, " ", 4)
	if len(fields) < 4 {
		return message{}, "", false
	}
	pid, err := strconv.Atoi(fields[1])
	if err != nil {
		return message{}, "", false
	}
	return message{fields[0], pid, messageKind(fields[2])}, fields[3], true
}

// isCrash recognises what the Go runtime prints when it aborts, as when it cannot
// create a thread. Such a death must not be taken for the kernel's answer.
func isCrash(line string) bool {
	source, _, _ := strings.Cut(line, ":")
	return slices.Contains([]string{"runtime", "runtime/cgo", "fatal error", "panic"}, source)
}

// find returns the pid of the named fixture, if it has sent that kind of message.
func (log *trialLog) find(name string, kind messageKind) (pid int, said bool) {
	log.mu.Lock()
	defer log.mu.Unlock()
	for _, m := range log.messages {
		if m.name == name && m.kind == kind {
			return m.pid, true
		}
	}
	return 0, false
}

// count returns how many messages of those kinds the named fixture has sent.
func (log *trialLog) count(name string, kinds ...messageKind) (n int) {
	log.mu.Lock()
	defer log.mu.Unlock()
	for _, m := range log.messages {
		if m.name == name && slices.Contains(kinds, m.kind) {
			n++
		}
	}
	return n
}

// last returns the kind of the named fixture's latest message.
func (log *trialLog) last(name string) messageKind {
	log.mu.Lock()
	defer log.mu.Unlock()
	for _, m := range slices.Backward(log.messages) {
		if m.name == name {
			return m.kind
		}
	}
	return ""
}

func (log *trialLog) failure() error {
	log.mu.Lock()
	defer log.mu.Unlock()
	return log.err
}
