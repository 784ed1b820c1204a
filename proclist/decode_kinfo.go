package proclist

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"time"
)

// record is one process as a BSD or macOS kernel hands it out. Its decoder
// checks the length first.
type record []byte

func (r record) int32(at int) int     { return int(int32(r.uint32(at))) }
func (r record) uint32(at int) uint32 { return binary.NativeEndian.Uint32(r[at:]) }
func (r record) uint64(at int) uint64 { return binary.NativeEndian.Uint64(r[at:]) }

func (r record) text(at, size int) string { return cString(r[at : at+size]) }

func cString(data []byte) string {
	text, _, _ := bytes.Cut(data, []byte{0})
	return string(text)
}

func microseconds(seconds uint64, micro uint32) uint64 { return seconds*1e6 + uint64(micro) }

// kinfo is a decoded record.
type kinfo struct {
	Process
	cpu         time.Duration
	childrenCPU time.Duration
	pages       uint64
	waitingIn   string
	tracer      int
}

// layout is one kernel's kind of record.
type layout struct {
	size   int
	decode func(record) (kinfo, error)
}

// decodeAll decodes records that lie back to back.
func (l layout) decodeAll(data []byte) ([]kinfo, error) {
	if len(data)%l.size != 0 {
		return nil, fmt.Errorf("%w: %d bytes are not whole records of %d", ErrUnreliable, len(data), l.size)
	}
	all := make([]kinfo, 0, len(data)/l.size)
	for ; len(data) > 0; data = data[l.size:] {
		k, err := l.decode(data[:l.size])
		if err != nil {
			return nil, err
		}
		// To kill(2), 0 and below are not processes but whole groups.
		if k.PID > 0 {
			all = append(all, k)
		}
	}
	return all, nil
}

// The process states that the three kernels share, and their flag P_WEXIT.
const (
	bsdCreating = 1
	bsdRunning  = 2
	bsdSleeping = 3
	bsdStopped  = 4
	bsdZombie   = 5
	bsdExiting  = 0x2000
)

func bsdState(state byte, flags uint32) State {
	if state != bsdZombie && flags&bsdExiting != 0 {
		return Exiting
	}
	switch state {
	case bsdCreating, bsdRunning:
		return Running
	case bsdSleeping:
		return Sleeping
	case bsdStopped:
		return Stopped
	case bsdZombie:
		return Zombie
	}
	return Unknown
}
