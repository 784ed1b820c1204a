// Package journal reads and writes the two files of a stored run.
//
// The journal holds one JSON object per line: a header, then the events. The
// output file holds the captured streams back to back, and a finished case's
// line says where its own lie. Both are only ever appended to, output first,
// so whatever instant the writer dies at, each whole line is true.
package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// The files of a stored run.
const (
	EventsFile = "journal.jsonl"
	OutputFile = "output.bin"
)

// Version rises only when an older reader would misread a run. New events and
// fields do not raise it, since readers pass over what they do not know.
const Version = 1

const (
	formatName = "atfrun-journal"
	// Header is the first line of a journal.
	Header = `{"format":"` + formatName + `","version":1}` + "\n"

	// maxLine is mostly for the plan, at some 60 bytes a case.
	maxLine = 128 << 20
	// maxPiece bounds the head, and the tail, of one stream.
	maxPiece = 32 << 20
)

// A span locates a [model.Output] in the output file: Head bytes at Offset,
// then Tail bytes.
type span struct {
	Offset  int64 `json:"offset"`
	Head    int64 `json:"head"`
	Omitted int64 `json:"omitted,omitempty"`
	Tail    int64 `json:"tail,omitempty"`
}

// storedResult is the line of a [model.CaseFinished].
type storedResult struct {
	*model.Result
	Stdout span `json:"stdout,omitzero"`
	Stderr span `json:"stderr,omitzero"`
}

// eventKey opens each line that we write, so that the reader learns the kind
// of event without parsing the line twice.
const eventKey = `{"event":"`

func eventName(event model.Event) string {
	switch event.(type) {
	case *model.RunStarted:
		return "run_started"
	case *model.RunPlanned:
		return "run_planned"
	case *model.CaseStarted:
		return "case_started"
	case *model.CaseSlow:
		return "case_slow"
	case *model.CaseFinished:
		return "case_finished"
	case *model.Warning:
		return "warning"
	case *model.RunFinished:
		return "run_finished"
	}
	panic(fmt.Sprintf("journal: no name for the event %T", event))
}

// newEvent returns nil for an event of a later version of atfrun.
func newEvent(name string) model.Event {
	switch name {
	case "run_started":
		return new(model.RunStarted)
	case "run_planned":
		return new(model.RunPlanned)
	case "case_started":
		return new(model.CaseStarted)
	case "case_slow":
		return new(model.CaseSlow)
	case "case_finished":
		return new(model.CaseFinished)
	case "warning":
		return new(model.Warning)
	case "run_finished":
		return new(model.RunFinished)
	}
	return nil
}

// An Encoder makes lines of JSON that are safe to show on a terminal. What it
// returns is valid until its next call. The zero value is ready for use.
type Encoder struct{ buffer bytes.Buffer }

// Value returns value as a line.
func (e *Encoder) Value(value any) ([]byte, error) {
	e.reset()
	return e.encode(value)
}

// Event returns the line of an event, whose other fields are those of body.
func (e *Encoder) Event(event model.Event, body any) ([]byte, error) {
	e.reset()
	e.buffer.WriteString(eventKey)
	e.buffer.WriteString(eventName(event))
	e.buffer.WriteByte('"')
	brace := e.buffer.Len()
	line, err := e.encode(body)
	if err != nil {
		return nil, err
	}
	line[brace] = ','
	return line, nil
}

func (e *Encoder) reset() {
	if e.buffer.Cap() > 4<<20 {
		e.buffer = bytes.Buffer{} // do not hold a huge plan's room for the whole run
	}
	e.buffer.Reset()
}

func (e *Encoder) encode(value any) ([]byte, error) {
	encoder := json.NewEncoder(&e.buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return escapeControls(e.buffer.Bytes()), nil
}

// escapeControls escapes what JSON allows in a string but a terminal obeys.
func escapeControls(line []byte) []byte {
	var out []byte
	copied := 0
	for at := 0; at < len(line); at++ {
		if line[at] <= '~' {
			continue
		}
		r, size := utf8.DecodeRune(line[at:])
		if text.Hazardous(r) {
			out = fmt.Appendf(append(out, line[copied:at]...), `\u%04x`, r)
			copied = at + size
		}
		at += size - 1
	}
	if copied == 0 {
		return line
	}
	return append(out, line[copied:]...)
}

// decode parses a line. The record's Event is nil if it is of an unknown kind.
func decode(line []byte) (Record, error) {
	name, err := kindOf(line)
	if err != nil {
		return Record{}, err
	}
	record := Record{Event: newEvent(name)}
	switch event := record.Event.(type) {
	case nil:
		if !json.Valid(line) {
			err = errors.New("not JSON")
		}
	case *model.CaseFinished:
		stored := storedResult{Result: &event.Result}
		err = json.Unmarshal(line, &stored)
		record.stdout, record.stderr = stored.Stdout, stored.Stderr
		event.Duration, event.Occupied = max(event.Duration, 0), max(event.Occupied, 0)
	default:
		err = json.Unmarshal(line, event)
	}
	// Go reads an offset of 24 hours, but refuses to write it again.
	if _, offset := timeOf(record.Event).Zone(); err == nil && max(offset, -offset) >= 24*60*60 {
		err = errors.New("its time is in no time zone")
	}
	return record, err
}

func timeOf(event model.Event) time.Time {
	switch event := event.(type) {
	case *model.RunStarted:
		return event.Time
	case *model.CaseStarted:
		return event.Start
	case *model.CaseSlow:
		return event.Start
	case *model.CaseFinished:
		return event.Start
	case *model.RunFinished:
		return event.Time
	}
	return time.Time{}
}

func kindOf(line []byte) (string, error) {
	if rest, ok := bytes.CutPrefix(line, []byte(eventKey)); ok {
		if name, _, ok := bytes.Cut(rest, []byte(`"`)); ok && !bytes.Contains(name, []byte(`\`)) {
			return string(name), nil
		}
	}
	var kind struct {
		Event string `json:"event"`
	}
	if err := json.Unmarshal(line, &kind); err != nil {
		return "", err
	}
	if kind.Event == "" {
		return "", errors.New("names no event")
	}
	return kind.Event, nil
}
