//go:build unix

package supervisor

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
)

// Messages are not JSON, which would corrupt arguments that are not UTF-8, nor
// gob, whose set-up would slow every start of the program. Both ends are the same
// executable, so the format need not be stable.

// maxFrameSize is far above any real message. It keeps a damaged length from
// being allocated.
const maxFrameSize = 1 << 30

var errMalformed = errors.New("malformed message")

// A codec writes fields to data or reads them from it. Each type lists its fields
// once for both directions, so that encoding and decoding cannot disagree.
type codec struct {
	data      []byte
	reading   bool
	malformed bool
}

type codable interface{ code(*codec) }

func encode(value codable) []byte {
	c := codec{data: make([]byte, 4, 256)}
	value.code(&c)
	binary.LittleEndian.PutUint32(c.data, uint32(len(c.data)-4))
	return c.data
}

func decode(from *bufio.Reader, into codable) error {
	var header [4]byte
	if _, err := io.ReadFull(from, header[:]); err != nil {
		return err
	}
	size := binary.LittleEndian.Uint32(header[:])
	if size > maxFrameSize {
		return errMalformed
	}
	c := codec{data: make([]byte, size), reading: true}
	if _, err := io.ReadFull(from, c.data); err != nil {
		return err
	}
	if into.code(&c); c.malformed || len(c.data) > 0 {
		return errMalformed
	}
	return nil
}

func number[N ~int | ~int64 | ~uint8 | ~uint32 | ~uint64 | ~uintptr](c *codec, n *N) {
	if !c.reading {
		c.data = binary.AppendVarint(c.data, int64(*n))
		return
	}
	value, size := binary.Varint(c.data)
	if size <= 0 {
		c.malformed = true
		return
	}
	*n, c.data = N(value), c.data[size:]
}

// length codes the size of something whose elements take a byte each at least.
func length(c *codec, n int) int {
	if number(c, &n); c.reading && (n < 0 || n > len(c.data)) {
		c.malformed = true
		return 0
	}
	return n
}

func flag(c *codec, b *bool) {
	var n uint8
	if *b {
		n = 1
	}
	number(c, &n)
	if c.reading {
		*b = n != 0
	}
}

func text(c *codec, s *string) {
	if n := length(c, len(*s)); c.reading {
		*s, c.data = string(c.data[:n]), c.data[n:]
	} else {
		c.data = append(c.data, *s...)
	}
}

func list[T any](c *codec, items *[]T, each func(*codec, *T)) {
	if n := length(c, len(*items)); c.reading && n > 0 {
		*items = make([]T, n)
	}
	for i := range *items {
		each(c, &(*items)[i])
	}
}
