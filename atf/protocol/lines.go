package protocol

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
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
	// ending holds the last bytes of a truncated line.
	ending []byte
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
			r.keepEnding(piece)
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

// maxEnding is the least that is kept of the end of a truncated line.
const maxEnding = 16 << 10

func (r *lineReader) keepEnding(piece []byte) {
	if !r.truncated {
		r.ending = append(r.ending[:0], r.text[len(r.text)-maxEnding:]...)
	} else if len(r.ending) > 2*maxEnding {
		r.ending = append(r.ending[:0], r.ending[len(r.ending)-maxEnding:]...)
	}
	r.ending = append(r.ending, piece...)
}

// lineEnd is like line, but of a truncated line it returns the end. That is where a
// framework's text is when it follows output that had no newline.
func (r *lineReader) lineEnd() []byte {
	if r.truncated {
		return bytes.TrimSuffix(r.ending, []byte("\r"))
	}
	return r.line()
}

// maxExcerpt is how much of a program's line is repeated in a reason or detail.
const maxExcerpt = 1000

func excerpt[T string | []byte](text T) string { return shorten(text, maxExcerpt) }

func shorten[T string | []byte](text T, limit int) string {
	if len(text) <= limit {
		return string(text)
	}
	return strings.ToValidUTF8(string(text[:limit]), "") + "..."
}

// maxListed is how many details or warnings are kept for one program.
const maxListed = 20

// A cappedList keeps the first few of many messages, and counts the rest.
type cappedList struct {
	kept []string
	more int
}

func (l *cappedList) add(text string) {
	if len(l.kept) == maxListed {
		l.more++
		return
	}
	l.kept = append(l.kept, text)
}

func (l *cappedList) list() []string {
	if l.more == 0 {
		return l.kept
	}
	return append(l.kept, fmt.Sprintf("and %d more", l.more))
}

// oneLine returns an excerpt of text whose lines are trimmed and joined by spaces.
func oneLine(text string) string {
	var joined strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && joined.Len() <= maxExcerpt+1 {
			joined.WriteString(" " + line)
		}
	}
	return excerpt(strings.TrimPrefix(joined.String(), " "))
}
