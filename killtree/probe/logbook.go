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

// A logbook holds a trial's timeline and what its fixtures have reported.
type logbook struct {
	began time.Time

	mu      sync.Mutex
	events  []Event
	reports []report
	trouble error // a failure that a fixture reported
}

type report struct {
	name string
	pid  int
	word word
}

func (b *logbook) note(who, format string, args ...any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.events = append(b.events, Event{milliseconds(time.Since(b.began)), who, fmt.Sprintf(format, args...)})
}

func (b *logbook) timeline() []Event {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.events)
}

// listen records reports until every fixture has closed the pipe.
func (b *logbook) listen(pipe io.Reader) {
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		b.record(lines.Text())
	}
	_, _ = io.Copy(io.Discard, pipe) // after a line too long to be a report
}

func (b *logbook) record(line string) {
	if b.failure() != nil {
		return // The rest is a stack trace, or follows from the failure.
	}
	r, detail, isReport := parseReport(line)
	if isReport {
		b.note(r.name, "says: %s", strings.TrimSpace(string(r.word)+" "+detail))
	} else {
		b.note("stderr", "%s", line)
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case r.word == saysLacks:
		b.trouble = unavailable(detail)
	case r.word == saysFailed:
		b.trouble = fmt.Errorf("%s: %s", r.name, detail)
	case isReport:
		b.reports = append(b.reports, r)
	case isCrash(line):
		b.trouble = fmt.Errorf("a fixture crashed: %s", line)
	}
}

func parseReport(line string) (r report, detail string, ok bool) {
	fields := strings.SplitN(line, " ", 4)
	if len(fields) < 4 {
		return report{}, "", false
	}
	pid, err := strconv.Atoi(fields[1])
	if err != nil {
		return report{}, "", false
	}
	return report{fields[0], pid, word(fields[2])}, fields[3], true
}

// isCrash knows the Go runtime's last words, as when it is refused a thread.
// Such a death must not be taken for the kernel's answer.
func isCrash(line string) bool {
	source, _, _ := strings.Cut(line, ":")
	return slices.Contains([]string{"runtime", "runtime/cgo", "fatal error", "panic"}, source)
}

// find returns the pid of the named fixture, if it has said the word.
func (b *logbook) find(name string, w word) (pid int, said bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range b.reports {
		if r.name == name && r.word == w {
			return r.pid, true
		}
	}
	return 0, false
}

func (b *logbook) failure() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.trouble
}
