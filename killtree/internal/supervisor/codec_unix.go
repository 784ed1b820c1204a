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
	data []byte
	// frame is all that is being read, of which data is the rest. The strings that are read
	// are parts of it, which saves an allocation for each variable of a command.
	frame     string
	reading   bool
	malformed bool
}

type codable interface{ code(*codec) }

// encode returns a frame. It reuses the memory of earlier, which may be nil.
func encode(value codable, earlier []byte) []byte {
	c := codec{data: append(earlier[:0], 0, 0, 0, 0)}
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
	c.frame = string(c.data)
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
		*s, c.data = c.frame[len(c.frame)-len(c.data):][:n], c.data[n:]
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
