package shapes

import (
	"encoding/binary"
	"io"
)

// A message goes from a member to the root, or to the witness. It is far
// shorter than PIPE_BUF, so those of different writers never mix.
type message struct {
	kind  kind
	value int32
}

const messageSize = 8

type kind int32

const (
	hello   kind = iota + 1 // the root holds the witness's pipe; its pid
	arrived                 // a member is in place; its pid
	failed                  // a member could not be made; the system's error number
	grown                   // every member has arrived
	present                 // the answer to the roll call; a pid
)

func send(w io.Writer, k kind, value int) {
	b := binary.NativeEndian.AppendUint32(make([]byte, 0, messageSize), uint32(k))
	// A reader that has gone has no use for the news.
	_, _ = w.Write(binary.NativeEndian.AppendUint32(b, uint32(value)))
}

func decode(b []byte) message {
	return message{kind(binary.NativeEndian.Uint32(b)), int32(binary.NativeEndian.Uint32(b[4:]))}
}
