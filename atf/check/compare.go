package check

import (
	"bytes"
	"fmt"
	"io"

	"github.com/aymanbagabas/go-udiff"
)

const (
	// window is how many bytes of each stream are in memory at a time. Only streams
	// shorter than this are shown as a diff.
	window = 1 << 20
	// excerpt is how many bytes are quoted on each side of a difference when there is no diff.
	excerpt = 60
)

// A difference holds the first windows of two streams that were not equal.
type difference struct {
	want, got     []byte
	offset, lines int64 // bytes and line feeds before the windows
}

// compare returns nil if the streams are equal. It reads each once, since a
// golden file may be a pipe.
func compare(want, got io.Reader) (*difference, error) {
	var d difference
	for {
		var err error
		if d.want, err = readWindow(want, d.want); err != nil {
			return nil, err
		}
		if d.got, err = readWindow(got, d.got); err != nil {
			return nil, err
		}
		if !bytes.Equal(d.want, d.got) {
			return &d, nil
		}
		if len(d.got) < window {
			return nil, nil
		}
		d.offset += window
		d.lines += countLines(d.got)
	}
}

func readWindow(r io.Reader, reuse []byte) ([]byte, error) {
	buffer := bytes.NewBuffer(reuse[:0])
	_, err := buffer.ReadFrom(io.LimitReader(r, window))
	return buffer.Bytes(), err
}

func countLines(text []byte) int64 { return int64(bytes.Count(text, []byte{'\n'})) }

func (d *difference) explain(log io.Writer, wantLabel, gotLabel string) {
	why := ""
	switch {
	case d.offset > 0 || max(len(d.want), len(d.got)) == window:
		why = "Too large for a diff"
	case bytes.IndexByte(d.want, 0) >= 0 || bytes.IndexByte(d.got, 0) >= 0:
		why = "Binary data"
	default:
		fmt.Fprint(log, udiff.Unified(wantLabel, gotLabel, string(d.want), string(d.got)))
		return
	}
	same := 0
	for same < min(len(d.want), len(d.got)) && d.want[same] == d.got[same] {
		same++
	}
	around := func(text []byte) []byte { return text[max(0, same-excerpt):min(len(text), same+excerpt)] }
	fmt.Fprintf(log, "%s; the first difference is at byte %d, line %d:\n%s: %q\n%s: %q\n",
		why, d.offset+int64(same)+1, d.lines+countLines(d.got[:same])+1,
		wantLabel, around(d.want), gotLabel, around(d.got))
}
