package protocol

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

// maxLine is how much of one line is looked at.
const maxLine = 1 << 20

// A lineReader splits a stream into lines in bounded memory. Unlike
// bufio.Scanner it gets past a line of any length, keeping its start and its end.
type lineReader struct {
	source *bufio.Reader
	// text is the current line without its LF, valid until the next one is read.
	text []byte
	// truncated says that the line was longer than maxLine.
	truncated bool
	// tail holds the last bytes of a truncated line.
	tail []byte
	// unterminated says that the stream ended before the line did.
	unterminated bool
	err          error
}

func newLineReader(r io.Reader) *lineReader {
	if r == nil {
		r = strings.NewReader("")
	}
	return &lineReader{source: bufio.NewReader(r)}
}

// next reads a line. It reports false at the end, and after an error.
func (r *lineReader) next() bool {
	r.text, r.truncated, r.unterminated = r.text[:0], false, false
	for {
		piece, err := r.source.ReadSlice('\n')
		piece = bytes.TrimSuffix(piece, []byte("\n"))
		if room := maxLine - len(r.text); len(piece) > room {
			r.keepTail(piece)
			piece, r.truncated = piece[:room], true
		}
		r.text = append(r.text, piece...)
		switch {
		case err == nil:
			return true
		case errors.Is(err, bufio.ErrBufferFull):
		case errors.Is(err, io.EOF):
			r.unterminated = true
			return len(r.text) > 0
		default:
			r.err = err
			return false
		}
	}
}

// line returns the current line without a CR at its end.
func (r *lineReader) line() []byte { return bytes.TrimSuffix(r.text, []byte("\r")) }

// maxLineTail is the least that is kept of the end of a truncated line.
const maxLineTail = 16 << 10

func (r *lineReader) keepTail(piece []byte) {
	if !r.truncated {
		r.tail = append(r.tail[:0], r.text[len(r.text)-maxLineTail:]...)
	} else if len(r.tail) > 2*maxLineTail {
		r.tail = append(r.tail[:0], r.tail[len(r.tail)-maxLineTail:]...)
	}
	r.tail = append(r.tail, piece...)
}

// lineEnd is like line, but of a truncated line it returns the end. That is where a
// framework's text is when it follows output that had no newline.
func (r *lineReader) lineEnd() []byte {
	if r.truncated {
		return bytes.TrimSuffix(r.tail, []byte("\r"))
	}
	return r.line()
}
