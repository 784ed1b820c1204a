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
	// JUnit is XML as Jenkins and other CI systems read it.
	JUnit
	// TAP is version 13 of the Test Anything Protocol.
	TAP
	// HTML is one page that needs no other file and no network.
	HTML
	// TPS is what [NewTPSStream] writes.
	TPS
	// Events is what [NewEventStream] writes.
	Events
)

var formatNames = []string{"text", "json", "junit", "tap", "html", "tps", "events"}

// String returns the format's name on the command line.
func (f Format) String() string {
	if int(f) >= len(formatNames) {
		return fmt.Sprintf("Format(%d)", uint8(f))
	}
	return formatNames[f]
}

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
	out := newBuffer(w)
	var err error
	switch format {
	case Text:
		err = r.replayAndClose(NewConsole(out, ConsoleOptions{Stored: true}))
	case JSON:
		err = r.writeJSON(out)
	case JUnit:
		err = r.writeJUnit(out, nil)
	case TAP:
		err = r.writeTAP(out)
	case HTML:
		err = r.writeHTML(out)
	case TPS:
		err = r.writeTPS(out)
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

// A buffer keeps the first error of its writer, so only Flush needs checking.
type buffer struct{ *bufio.Writer }

func newBuffer(w io.Writer) buffer { return buffer{bufio.NewWriterSize(w, 64<<10)} }

func (b buffer) put(s string)         { _, _ = b.WriteString(s) }
func (b buffer) putBytes(data []byte) { _, _ = b.Write(data) }

func (r *Run) replayAndClose(sink Sink) error {
	err := r.Replay(sink)
	if closeErr := sink.Close(); err == nil {
		err = closeErr
	}
	return err
}
