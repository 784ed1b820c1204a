// Package capture holds a command's output in a file. Unlike a pipe, a file needs
// no reader, so a process that a command leaves running cannot block the runner,
// and a gigabyte of output costs no memory.
package capture

import (
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"

	"github.com/atfrun/atfrun/atf/internal/account"
	"github.com/atfrun/atfrun/atf/model"
)

// keptAtEachEnd is how much of the head, and of the tail, goes into a result.
const keptAtEachEnd = 512 << 10

// A File is one captured stream. It is read only through its descriptor, so a
// command cannot put another file in its place.
type File struct {
	file *os.File
	// writer is the handle that the command writes to. On Unix it is the same as file.
	writer *os.File
	// end is nil until Divert ends the stream.
	end atomic.Pointer[int64]
}

// New returns an empty file on dir's file system, for the owner (nil: the
// caller) to append to. Nothing of it remains after Close.
func New(dir string, owner *account.Account) (*File, error) {
	return create(filepath.Join(dir, "output-"+strconv.FormatUint(rand.Uint64(), 36)), owner)
}

// OS returns the file to give to the command.
func (f *File) OS() *os.File { return f.writer }

// Size returns how much has been written, or 0 if that cannot be told.
func (f *File) Size() int64 {
	info, err := f.file.Stat()
	if err != nil {
		return 0
	}
	if end := f.end.Load(); end != nil {
		return min(*end, info.Size())
	}
	return info.Size()
}

// IsUnused reports whether another command can be given the file.
func (f *File) IsUnused() bool { return f.end.Load() == nil && f.Size() == 0 }

// Divert ends the stream here. What is written later goes only to the reader.
func (f *File) Divert() io.Reader {
	end := f.Size()
	f.end.Store(&end)
	return io.NewSectionReader(f.file, end, math.MaxInt64-end)
}

// Reader reads all that has been written so far.
func (f *File) Reader() io.Reader { return io.NewSectionReader(f.file, 0, f.Size()) }

// Output returns the stream, or the two ends of a long one.
func (f *File) Output() model.Output {
	size := f.Size()
	if size <= 2*keptAtEachEnd {
		return model.Output{Head: f.read(0, size)}
	}
	return model.Output{
		Head:    f.read(0, keptAtEachEnd),
		Omitted: size - 2*keptAtEachEnd,
		Tail:    f.read(size-keptAtEachEnd, keptAtEachEnd),
	}
}

func (f *File) read(offset, length int64) []byte {
	if length == 0 {
		return nil
	}
	data := make([]byte, length)
	n, _ := f.file.ReadAt(data, offset) // what could be read is all there is to show
	return data[:n]
}

// Close discards the stream. It does nothing to a nil File.
func (f *File) Close() {
	if f != nil {
		f.file.Close()
		f.writer.Close()
	}
}
