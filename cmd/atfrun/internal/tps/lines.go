package tps

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

// pieceSize is the most of a line that is in memory. Longer output comes in pieces, and
// any other line is cut there.
const pieceSize = 1 << 20

// lines splits the input, and drops the CRs that a serial console adds. atf-run writes none.
type lines struct {
	in *bufio.Reader
	// number is that of the latest line, and size counts the bytes up to its end.
	number int
	size   int64
	// hasMore says that the latest piece is not the last of its line.
	hasMore bool
	// isTorn says that the input ended within the latest line.
	isTorn bool
	// err is io.EOF at the end.
	err error
}

// piece returns the next line or the next piece of this one, and reports false at the end.
func (l *lines) piece() (string, bool) {
	if l.err != nil {
		return "", false
	}
	data, err := l.in.ReadSlice('\n')
	isNew := !l.hasMore
	if l.hasMore = errors.Is(err, bufio.ErrBufferFull); !l.hasMore {
		l.err = err
	}
	if isNew && len(data) == 0 {
		return "", false
	}
	l.size, l.isTorn = l.size+int64(len(data)), l.err != nil
	text := strings.ReplaceAll(string(bytes.TrimSuffix(data, []byte("\n"))), "\r", "")
	if isNew {
		l.number++
		text = strings.TrimLeft(text, "\x00") // a console may pad its line ends
	}
	return text, true
}

// skipRest drops what is left of a long line.
func (l *lines) skipRest() {
	for l.hasMore {
		l.piece()
	}
}

// failure returns the error that ended the input early, if one did.
func (l *lines) failure() error {
	if errors.Is(l.err, io.EOF) {
		return nil
	}
	return l.err
}
