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
	msgConnected kind = iota + 1 // the root holds the witness's pipe; its pid
	msgReady                     // a member is ready; its pid
	msgFailed                    // a member could not be made; the system's error number
	msgGrown                     // every member is ready
	msgAlive                     // a member was alive at the cut or the deadline; its pid
)

func send(w io.Writer, k kind, value int) {
	b := binary.NativeEndian.AppendUint32(make([]byte, 0, messageSize), uint32(k))
	// The write fails only if the reader has gone, and then nobody needs the message.
	_, _ = w.Write(binary.NativeEndian.AppendUint32(b, uint32(value)))
}

func decode(b []byte) message {
	return message{kind(binary.NativeEndian.Uint32(b)), int32(binary.NativeEndian.Uint32(b[4:]))}
}
