// Package textfile reads suite and configuration files however an editor saved them.
package textfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf16"
)

// MaxSize is the size in bytes of the largest file that is read.
const MaxSize = 16 << 20

// Read returns the text of a file that the user named, which may be a pipe.
// The text has no byte order mark and its lines end in LF. An error names the file.
func Read(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", describe(path, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return "", describe(path, err)
	}
	if len(data) > MaxSize {
		return "", fmt.Errorf("%s: larger than the limit of %d MiB", path, MaxSize>>20)
	}
	return Decode(data), nil
}

// ReadRegular is [Read] for a file that the user did not name. It refuses a
// pipe or a device, which could keep us waiting for ever.
func ReadRegular(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", describe(path, err)
	case info.IsDir():
		return "", fmt.Errorf("%s: is a directory, not a file", path)
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s: not a regular file", path)
	}
	return Read(path)
}

func describe(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// Decode drops a byte order mark, turns UTF-16 that has one into UTF-8, and
// makes every line end LF. Other bytes stay as they are, since file names need
// not be UTF-8.
func Decode(data []byte) string {
	text := string(data)
	switch {
	case strings.HasPrefix(text, "\xff\xfe"):
		text = fromUTF16(data, binary.LittleEndian)
	case strings.HasPrefix(text, "\xfe\xff"):
		text = fromUTF16(data, binary.BigEndian)
	}
	text = strings.TrimPrefix(text, "\ufeff")
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

func fromUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}
