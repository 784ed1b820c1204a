package journal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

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
		e.buffer = bytes.Buffer{} // release the memory of a huge line, such as the plan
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

// escapeControls escapes the characters that JSON allows in a string but that a
// terminal would act on.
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
