package protocol

import (
	"bufio"
	"io"
)

// A cTestText reads a test's output as ctest matches it. A NUL ends a line as LF does,
// the CRs that end a line are dropped, and a last line that lacks its LF gets one. Each
// byte is one rune, since CMake's expressions know no encoding.
type cTestText struct {
	input *bufio.Reader
	// returns counts the CRs that were read ahead, and turned out not to end a line.
	returns int
	inLine  bool
	// err is kept here because package regexp takes any error for the end.
	err error
}

func newCTestText(output io.Reader) *cTestText { return &cTestText{input: bufio.NewReader(output)} }

func (t *cTestText) ReadRune() (r rune, size int, err error) {
	if t.returns > 0 {
		t.returns--
		return '\r', 1, nil
	}
	b, err := t.input.ReadByte()
	for ; err == nil && b == '\r'; b, err = t.input.ReadByte() {
		t.returns++
	}
	if err != nil && err != io.EOF {
		t.err = err
		return 0, 0, err
	}
	switch {
	case err == nil && (b == '\n' || b == 0):
		t.returns, t.inLine = 0, false
		return '\n', 1, nil
	case t.returns > 0:
		if err == nil {
			_ = t.input.UnreadByte() // it cannot fail right after a read
		}
		t.returns, t.inLine = t.returns-1, true
		return '\r', 1, nil
	case err == nil:
		t.inLine = true
		return rune(b), 1, nil
	case t.inLine:
		t.inLine = false
		return '\n', 1, nil
	}
	return 0, 0, io.EOF
}
