//go:build unix

package supervisor

import (
	"bytes"
	"io"
	"slices"
	"testing"
)

func TestMarkIsFoundWhereverTheStreamIsCut(t *testing.T) {
	mark := outputMark("tag")
	want := slices.Concat([]byte("output"), mark, []byte("more"))
	for _, noise := range []string{"", "noise", "\x00ta", "\x00\x00"} {
		stream := slices.Concat([]byte(noise), mark, want)
		for size := 1; size <= len(stream); size++ {
			var got bytes.Buffer
			filter := markFilter{mark: mark, before: io.Discard, after: &got}
			for chunk := range slices.Chunk(stream, size) {
				if n, err := filter.Write(chunk); n != len(chunk) || err != nil {
					t.Fatalf("wrote %d of %d: %v", n, len(chunk), err)
				}
			}
			if !bytes.Equal(got.Bytes(), want) {
				t.Errorf("after %q, in pieces of %d: got %q", noise, size, &got)
			}
		}
	}
}
