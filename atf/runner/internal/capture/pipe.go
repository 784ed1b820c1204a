package capture

import (
	"io"
	"os"
)

// A Pipe feeds a [File]. It is for a command that is judged by all that it prints: on
// Linux, `echo >/dev/stderr` empties a file, but takes nothing back from a pipe.
type Pipe struct {
	// Writer is the end to give to the command. The caller closes it after the start.
	Writer *os.File

	reader *os.File
	ended  chan struct{}
	err    error
}

// Pipe returns a pipe whose content is appended to f.
func (f *File) Pipe() (*Pipe, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &Pipe{Writer: writer, reader: reader, ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		_, p.err = io.Copy(f.writer, reader)
		reader.Close() // so that no writer waits for a copy that has failed
	}()
	return p, nil
}

// EndedAfter returns a channel that is closed when done is, and the pipe has no writer left.
func (p *Pipe) EndedAfter(done <-chan struct{}) <-chan struct{} {
	both := make(chan struct{})
	go func() {
		<-p.ended
		<-done
		close(both)
	}()
	return both
}

// Err waits for the pipe to end, and returns why the file lacks some of its content.
func (p *Pipe) Err() error {
	<-p.ended
	return p.err
}

// Close stops the copy, though a process still holds the pipe. It does nothing to a nil Pipe.
func (p *Pipe) Close() {
	if p != nil {
		p.reader.Close()
		<-p.ended
	}
}
