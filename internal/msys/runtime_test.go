package msys

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
	"slices"
	"testing"
)

// executableImporting lays a file out with the structures of debug/pe.
func executableImporting(is64 bool, libraries ...string) []byte {
	const header, offset, address, names = 0x80, 0x400, 0x7000, 0x100
	imports := [16]pe.DataDirectory{pe.IMAGE_DIRECTORY_ENTRY_IMPORT: {VirtualAddress: address}}
	var optional any = pe.OptionalHeader32{Magic: 0x10b, NumberOfRvaAndSizes: 16, DataDirectory: imports}
	if is64 {
		optional = pe.OptionalHeader64{Magic: 0x20b, NumberOfRvaAndSizes: 16, DataDirectory: imports}
	}
	file := make([]byte, 2*offset)
	put := func(at int, values ...any) {
		for _, value := range values {
			size, _ := binary.Encode(file[at:], binary.LittleEndian, value)
			at += size
		}
	}
	put(0, []byte("MZ"))
	put(0x3c, uint32(header))
	put(header, []byte("PE\x00\x00"), pe.FileHeader{NumberOfSections: 2, SizeOfOptionalHeader: uint16(binary.Size(optional))}, optional,
		pe.SectionHeader32{VirtualAddress: 0x1000, SizeOfRawData: 0x10, PointerToRawData: 0x3f0},
		pe.SectionHeader32{VirtualAddress: address, SizeOfRawData: offset, PointerToRawData: offset})
	for i, library := range libraries {
		put(offset+20*i, [5]uint32{3: uint32(address + names + 32*i)})
		put(offset+names+32*i, []byte(library))
	}
	return file
}

func TestRuntimeIsKnownByTheImports(t *testing.T) {
	for _, is64 := range []bool{false, true} {
		for want, libraries := range map[runtime][]string{
			native: {"KERNEL32.dll", "msys-2.0.dll.old", "msys-z.dll"},
			msys2:  {"msys-intl-8.dll", "KERNEL32.dll", "MSYS-2.0.dll"},
			cygwin: {"cygwin1.dll"},
		} {
			if got := runtimeOf(bytes.NewReader(executableImporting(is64, libraries...))); got != want {
				t.Errorf("%q, 64-bit %v: got %q", libraries, is64, got)
			}
		}
	}
	if got := runtimeOf(bytes.NewReader([]byte("#!/bin/sh\nmsys-2.0.dll\x00"))); got != native {
		t.Errorf("a script is %q", got)
	}
}

func TestDamagedExecutableIsNeverTakenForTheOtherRuntime(t *testing.T) {
	whole := executableImporting(true, "KERNEL32.dll", "msys-2.0.dll")
	for i := range whole {
		damaged := slices.Clone(whole)
		damaged[i] ^= 0xff
		if runtimeOf(bytes.NewReader(damaged)) == cygwin || runtimeOf(bytes.NewReader(whole[:i])) == cygwin {
			t.Errorf("at byte %d", i)
		}
	}
}

func FuzzRuntimeOf(f *testing.F) {
	f.Add(executableImporting(true, "msys-2.0.dll"))
	f.Fuzz(func(t *testing.T, file []byte) {
		if runtimeOf(bytes.NewReader(file)) != native && !bytes.Contains(bytes.ToLower(file), []byte(".dll")) {
			t.Error("it names no library")
		}
	})
}
