//go:build unix

package supervisor

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"reflect"

	"golang.org/x/sys/unix"
)

// A stand-in is the owner's program, whose package initialisers run first and may
// print. This file keeps what they print out of the command's output.

// A route is how a stand-in gets the command's stdout or stderr.
type route uint8

const (
	// toNull: the command has none.
	toNull route = iota
	// bySocket: it is a file, which comes with the request.
	bySocket
	// afterMark: it is a pipe that the exec.Cmd makes, and can give to the stand-in
	// only as its own stdout or stderr. The stand-in writes [outputMark] there, and
	// the owner drops all up to that.
	afterMark
	// likeStdout: stderr is the same pipe as stdout.
	likeStdout
)

func outputMark(tag string) []byte { return []byte("\x00" + tag + "\x00") }

// divertOutput gives cmd the stdout and stderr that the stand-in starts with. What the
// stand-in itself writes to stderr goes to ownStderr. The caller sends the descriptors
// with the request, and closes them even if there is an error.
func divertOutput(cmd *exec.Cmd, tag string, ownStderr io.Writer) (routes [2]route, fds []int, err error) {
	shared := reflect.ValueOf(cmd.Stdout).Comparable() && cmd.Stdout == cmd.Stderr
	own := [2]io.Writer{nil, ownStderr}
	for i, stream := range []io.Writer{cmd.Stdout, cmd.Stderr} {
		switch file, isFile := stream.(*os.File); {
		case stream == nil || isFile && file.Fd() == ^uintptr(0): // the file is nil or closed
		case isFile:
			// Starting cmd closes the file, if StdoutPipe made it.
			fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
			if err != nil {
				return routes, fds, os.NewSyscallError("dup", err)
			}
			routes[i], fds = bySocket, append(fds, fd)
		case i == 0:
			routes[i], own[i] = afterMark, &markFilter{mark: outputMark(tag), before: io.Discard, after: stream}
		case shared:
			filter := &markFilter{mark: outputMark(tag), before: ownStderr, after: stream}
			routes[i], own = likeStdout, [2]io.Writer{filter, filter}
		default:
			routes[i], own[i] = afterMark, &markFilter{mark: outputMark(tag), before: ownStderr, after: stream}
		}
	}
	cmd.Stdout, cmd.Stderr = own[0], own[1]
	return routes, fds, nil
}

// A markFilter passes to after what follows the first mark in a stream. Until then
// it copies the stream to before.
type markFilter struct {
	// mark is nil once it has been seen.
	mark          []byte
	before, after io.Writer
	// tail is the end of the stream so far, where the mark may have begun.
	tail []byte
}

func (f *markFilter) Write(data []byte) (int, error) {
	if f.mark == nil {
		return f.after.Write(data)
	}
	seen := append(f.tail, data...) //nolint:gocritic // tail is replaced below
	_, rest, found := bytes.Cut(seen, f.mark)
	if !found {
		f.tail = seen[max(0, len(seen)-len(f.mark)):]
		_, _ = f.before.Write(data) // it is only of use if the stand-in fails to start
		return len(data), nil
	}
	if f.mark, f.tail = nil, nil; len(rest) == 0 {
		return len(data), nil
	}
	n, err := f.after.Write(rest)
	return len(data) - len(rest) + n, err
}

// takeOutput returns the command's stdout and stderr, which the caller closes. It
// leaves the stand-in's own on the null device, since an initialiser may have started
// a goroutine that goes on printing.
func (s *server) takeOutput(routes [2]route) (files [2]*os.File, err error) {
	received := s.reader.takeFiles()
	duplicate := func(fd uintptr) *os.File {
		copied, dupErr := unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0)
		if dupErr != nil {
			err = errOutOfFiles
			return nil
		}
		return os.NewFile(uintptr(copied), "output")
	}
	for i, r := range routes {
		switch {
		case r == toNull:
			files[i] = duplicate(s.null.Fd())
		case r != bySocket:
			files[i] = duplicate(uintptr(1 + i))
		case len(received) == 0:
			err = errOutOfFiles
		default:
			files[i], received = received[0], received[1:]
		}
		_ = unix.Dup2(int(s.null.Fd()), 1+i) // both are open
	}
	for i, r := range routes {
		if r == afterMark {
			_, _ = files[i].Write(outputMark(s.Tag)) // if the reader has left, nothing is passed on anyway
		}
	}
	return files, err
}
