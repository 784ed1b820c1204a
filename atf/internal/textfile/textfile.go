// Package textfile reads suite and configuration files, whatever their encoding and line ends.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size in bytes of the largest file that is read.
const MaxSize = 16 << 20

// Read returns the text of a file that the user named, which may be a pipe.
// The text has no byte order mark and its lines end in LF. An error names the file.
func Read(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", withPath(path, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return "", withPath(path, err)
	}
	if len(data) > MaxSize {
		return "", fmt.Errorf("%s: larger than the limit of %d MiB", path, MaxSize>>20)
	}
	return Decode(data), nil
}

// ReadRegular is [Read] for a file that the user did not name. It refuses a
// pipe or a device, where a read could block forever.
func ReadRegular(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", withPath(path, err)
	case info.IsDir():
		return "", fmt.Errorf("%s: is a directory, not a file", path)
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s: not a regular file", path)
	}
	return Read(path)
}

// withPath words an error as "PATH: cause", without the name of the system call.
func withPath(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// Decode drops a byte order mark, turns UTF-16 that has one into UTF-8, and
// makes every line end LF. Other bytes stay as they are, since file names need
// not be UTF-8.
func Decode(data []byte) string {
	// There is no error: the decoder replaces invalid UTF-16 with U+FFFD.
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
}
