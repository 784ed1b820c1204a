package msys

import (
	"encoding/binary"
	"io"
	"os"
	"strings"
)

// A runtime is the library that gives a program its Unix habits. Its value is the name
// of the variable from which it reads its options.
type runtime string

const (
	native runtime = ""
	msys2  runtime = "MSYS"
	cygwin runtime = "CYGWIN"
)

// IsProgram reports whether the file is an MSYS or a Cygwin program.
func IsProgram(path string) bool { return runtimeOfFile(path) != native }

func runtimeOfFile(path string) runtime {
	file, err := os.Open(path)
	if err != nil {
		return native // starting it gives the error
	}
	defer file.Close()
	return runtimeOf(file)
}

// runtimeOf goes by the libraries that an executable imports. Where it lies says
// nothing: Git keeps native programs beside its sh, and a test program can be anywhere.
//
// Package debug/pe would read the whole symbol table first, at every start.
func runtimeOf(file io.ReaderAt) runtime {
	const (
		maxImports      = 256
		descriptorSize  = 20
		nameAt          = 12 // in a descriptor
		longestNameSize = len("msys-2.0.dll\x00")
	)
	exe := executable{file}
	sections, imports := exe.headers()
	for i := range int64(maxImports) {
		address := exe.uint32(sections.offsetOf(imports + i*descriptorSize + nameAt))
		if address == 0 {
			break
		}
		name, _, _ := strings.Cut(string(exe.read(sections.offsetOf(address), longestNameSize)), "\x00")
		switch strings.ToLower(name) {
		case "msys-2.0.dll":
			return msys2
		case "cygwin1.dll":
			return cygwin
		}
	}
	return native
}

// An executable is a file in the PE format. What lies outside it reads as zeros.
type executable struct{ file io.ReaderAt }

func (e executable) read(offset int64, size int) []byte {
	data := make([]byte, size)
	if offset >= 0 {
		_, _ = e.file.ReadAt(data, offset) // the rest stays zero
	}
	return data
}

func (e executable) uint16(offset int64) int64 {
	return int64(binary.LittleEndian.Uint16(e.read(offset, 2)))
}

func (e executable) uint32(offset int64) int64 {
	return int64(binary.LittleEndian.Uint32(e.read(offset, 4)))
}

// headers returns the table of sections, and the address in memory of the list of imports.
func (e executable) headers() (_ sectionTable, imports int64) {
	const (
		headerOffsetAt = 0x3c
		// These count from the header.
		sectionCountAt, optionalSizeAt, optionalAt = 6, 20, 24
		// These count from the optional header.
		importsAt32, importsAt64 = 104, 120
		magic64                  = 0x20b
		maxSections              = 96
	)
	header := e.uint32(headerOffsetAt)
	if string(e.read(0, 2)) != "MZ" || string(e.read(header, 4)) != "PE\x00\x00" {
		return nil, 0
	}
	optional, importsAt := header+optionalAt, int64(importsAt32)
	if e.uint16(optional) == magic64 {
		importsAt = importsAt64
	}
	count := min(e.uint16(header+sectionCountAt), maxSections)
	return e.read(optional+e.uint16(header+optionalSizeAt), int(count)*sectionSize), e.uint32(optional + importsAt)
}

// A sectionTable says which part of the file is loaded at which address.
type sectionTable []byte

const sectionSize = 40

// offsetOf returns the place in the file of an address, or -1.
func (t sectionTable) offsetOf(address int64) int64 {
	for ; len(t) > 0; t = t[sectionSize:] {
		field := func(at int) int64 { return int64(binary.LittleEndian.Uint32(t[at:])) }
		if start, size, offset := field(12), field(16), field(20); start <= address && address < start+size {
			return offset + address - start
		}
	}
	return -1
}
