package stacks

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"math"
)

// An Image is a stopped process.
type Image struct {
	Executable *elf.File
	// Memory is read by address.
	Memory io.ReaderAt
	// Entry is the address at which the executable's entry point was loaded.
	Entry   uint64
	Threads []Registers
}

// Registers say where a thread stands.
type Registers struct{ SP, PC uint64 }

const (
	wordSize = 8
	// maxRead bounds a read whose length the process itself gave.
	maxRead = 128 << 20
	// maxString is the longest name, path or command that is read.
	maxString = 4096
)

// hasKnownWords reports whether words are as this package reads them.
func (m Image) hasKnownWords() bool {
	return m.Executable.Class == elf.ELFCLASS64 && m.Executable.Data == elf.ELFDATA2LSB
}

// loaded converts an address in the executable to one in memory.
func (m Image) loaded(address uint64) uint64 { return address + m.Entry - m.Executable.Entry }

// bytes returns as much as can be read.
func (m Image) bytes(address, length uint64) []byte {
	if address == 0 || address > math.MaxInt64-maxRead {
		return nil
	}
	data := make([]byte, min(length, maxRead))
	n, _ := m.Memory.ReadAt(data, int64(address)) // the callers check what they get
	return data[:n]
}

func (m Image) word(address uint64) uint64 { return wordAt(m.bytes(address, wordSize), 0) }

func (m Image) string(address uint64) string { return stringAt(m.bytes(address, maxString), 0) }

// wordAt returns the word with that index, or 0 past the end.
func wordAt(data []byte, index uint64) uint64 {
	if index >= uint64(len(data)/wordSize) {
		return 0
	}
	return binary.LittleEndian.Uint64(data[index*wordSize:])
}

// uint32At returns the number at that offset in bytes, or 0 past the end.
func uint32At(data []byte, offset uint64) uint64 {
	if len(data) < 4 || offset > uint64(len(data)-4) {
		return 0
	}
	return uint64(binary.LittleEndian.Uint32(data[offset:]))
}

func stringAt(data []byte, offset uint64) string {
	data = tail(data, offset)
	text, _, _ := bytes.Cut(data[:min(len(data), maxString)], []byte{0})
	return string(text)
}

func tail(data []byte, offset uint64) []byte { return data[min(offset, uint64(len(data))):] }
