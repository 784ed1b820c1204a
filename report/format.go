package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A Format is a kind of document.
type Format uint8

// The formats.
const (
	// Text is what a [Console] shows when it is not on a terminal.
	Text Format = iota
	// JSON is one document with every result.
	JSON
	// Events is what [NewEventStream] writes.
	Events
)

var formatNames = []string{"text", "json", "events"}

// String returns the format's name on the command line.
func (f Format) String() string {
	if int(f) >= len(formatNames) {
		return fmt.Sprintf("Format(%d)", uint8(f))
	}
	return formatNames[f]
}

// MarshalText implements [encoding.TextMarshaler].
func (f Format) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (f *Format) UnmarshalText(name []byte) error {
	index := slices.Index(formatNames, string(name))
	if index < 0 {
		return fmt.Errorf("unknown format %q: want one of %s", name, strings.Join(formatNames, ", "))
	}
	*f = Format(index)
	return nil
}

// Write writes the run to w as a document. The same run always gives the same bytes.
func (r *Run) Write(w io.Writer, format Format) error {
	// A bufio.Writer keeps its first error, so the formats check only here.
	out := bufio.NewWriterSize(w, 64<<10)
	var err error
	switch format {
	case Text:
		err = r.replayAndClose(NewConsole(out, ConsoleOptions{Stored: true}))
	case JSON:
		err = r.writeJSON(out)
	case Events:
		err = r.replayAndClose(NewEventStream(out))
	default:
		err = errors.New("unknown format " + format.String())
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

func (r *Run) replayAndClose(sink Sink) error {
	err := r.Replay(sink)
	if closeErr := sink.Close(); err == nil {
		err = closeErr
	}
	return err
}
