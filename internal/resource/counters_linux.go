package resource

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// A kernelFile is a file of /proc or of a cgroup, which stays open so that a reading costs
// one system call and cannot fail for want of a descriptor. A nil one reads as empty.
type kernelFile struct {
	fd     int
	buffer []byte
}

// openFiles are the files that the gauges keep open.
type openFiles []*kernelFile

func (f *openFiles) close() {
	for _, file := range *f {
		unix.Close(file.fd)
		file.fd = -1
	}
}

// open returns nil if there is no such file.
func (f *openFiles) open(path ...string) *kernelFile {
	fd, err := unix.Open(filepath.Join(path...), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	file := &kernelFile{fd: fd, buffer: make([]byte, 512)}
	*f = append(*f, file)
	return file
}

// read returns text that is good until the next read.
func (f *kernelFile) read() []byte {
	if f == nil {
		return nil
	}
	n, _ := unix.Pread(f.fd, f.buffer, 0)
	return f.buffer[:max(0, n)]
}

func readOnce(path ...string) []byte {
	text, _ := os.ReadFile(filepath.Join(path...))
	return text
}

// parseCount returns the count that text begins with. It reports false for "max".
func parseCount(text []byte) (int64, bool) {
	for word := range bytes.FieldsSeq(text) {
		n, err := strconv.ParseInt(string(word), 10, 64)
		if err != nil || n < 0 || n >= unlimited {
			break
		}
		return n, true
	}
	return 0, false
}

// sumCounts adds up the counts of the lines that begin with one of the keys, and reports whether
// there was any.
func sumCounts(text []byte, keys ...string) (total int64, found bool) {
	for line := range bytes.Lines(text) {
		name, rest, _ := bytes.Cut(line, []byte(" "))
		for _, key := range keys {
			if string(name) != key {
				continue
			}
			if n, ok := parseCount(rest); ok {
				total, found = min(total+n, unlimited), true
			}
		}
	}
	return total, found
}
