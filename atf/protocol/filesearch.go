package protocol

import (
	"bytes"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
)

// openRegular returns nil unless file is a readable regular file. Running the
// program will report the cause.
func openRegular(file string) *os.File {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, _ := os.Open(file)
	return f
}

// A searchString is text to look for in a program's file.
type searchString struct {
	text  []byte
	found bool
}

// newSearchString removes the first "|" from text. Callers put one in, so that the text
// is not found in atfrun's own binary.
func newSearchString(text string) *searchString {
	return &searchString{text: []byte(strings.Replace(text, "|", "", 1))}
}

func findStrings(r io.Reader, wanted ...*searchString) {
	const overlap = 64 // No search string is longer.
	for chunk := range overlappingChunks(r, overlap) {
		for _, s := range wanted {
			s.found = s.found || bytes.Contains(chunk, s.text)
		}
		if !slices.ContainsFunc(wanted, func(s *searchString) bool { return !s.found }) {
			return
		}
	}
}

// overlappingChunks yields a stream in pieces, so that any text of up to overlap
// bytes is whole in at least one.
func overlappingChunks(r io.Reader, overlap int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		buffer := make([]byte, 256<<10)
		for kept := 0; ; kept = overlap {
			n, err := io.ReadFull(r, buffer[kept:])
			if !yield(buffer[:kept+n]) || err != nil {
				return
			}
			copy(buffer, buffer[len(buffer)-overlap:])
		}
	}
}
