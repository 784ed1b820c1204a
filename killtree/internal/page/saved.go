package page

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
)

// ToUTF8 undoes what Windows does to saved text: an editor adds a byte order
// mark, and PowerShell's > writes UTF-16.
func ToUTF8(data []byte) []byte {
	wide, isWide := bytes.CutPrefix(data, []byte{0xff, 0xfe})
	if !isWide {
		return bytes.TrimPrefix(data, []byte("\ufeff"))
	}
	units := make([]uint16, len(wide)/2)
	for n := range units {
		units[n] = binary.LittleEndian.Uint16(wide[2*n:])
	}
	return []byte(string(utf16.Decode(units)))
}
