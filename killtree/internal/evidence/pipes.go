package evidence

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// A PipeEnd is a descriptor that a process has on a pipe.
type PipeEnd struct {
	FD int
	// Handle names this end, and Peer the other. On macOS they are hashes of addresses in
	// the kernel, so the handle of an end that has been closed may pass to another pipe.
	Handle, Peer uint64
}

// A PipeLister returns the pipes that a process has open.
type PipeLister func(pid int) ([]PipeEnd, error)

// Pipes are those whose only writing ends a tree has inherited, one for each root. A
// process that has such an end is a member. And until a pipe has reached its end, some
// member lives: the kernel says so with no race, even of one that cannot be found.
type Pipes struct {
	// List is nil if holders cannot be looked for.
	List PipeLister
	open []pipe
}

type pipe struct {
	// reader keeps writer.Peer from being reused, so the two are dropped together.
	reader io.ReadCloser
	writer PipeEnd
}

// Add takes over the reading end of a pipe, which must not block. The process self has
// the writing end as this descriptor, and closes it once a root has inherited it. After
// an error the pipe's end still counts, but its holders will not be found.
func (p *Pipes) Add(reader io.ReadCloser, self, writer int) (err error) {
	added := pipe{reader: reader}
	if p.List != nil {
		added.writer, err = p.List.endAt(self, writer)
	}
	p.open = append(p.open, added)
	return err
}

// Held reports whether any process still has a writing end.
func (p *Pipes) Held() bool {
	p.open = slices.DeleteFunc(p.open, func(one pipe) bool {
		ended := one.hasEnded()
		if ended {
			one.reader.Close()
		}
		return ended
	})
	return len(p.open) > 0
}

// hasEnded drops whatever a member has written. It gives up after more than a pipe can
// hold, since the writer is then still at it.
func (p pipe) hasEnded() bool {
	const maxPipeSize = 1 << 20
	_, err := io.CopyN(io.Discard, p.reader, maxPipeSize+1)
	return errors.Is(err, io.EOF)
}

// heldBy needs no error: if a holder cannot be read, Held still tells of it.
func (p *Pipes) heldBy(pid int) bool {
	if p.List == nil {
		return false
	}
	ends, _ := p.List(pid)
	return slices.ContainsFunc(ends, func(end PipeEnd) bool {
		return slices.ContainsFunc(p.open, func(one pipe) bool {
			return end.Peer != 0 && end.Peer == one.writer.Peer && end.Handle == one.writer.Handle
		})
	})
}

// Reset closes and forgets every pipe.
func (p *Pipes) Reset() {
	for _, one := range p.open {
		one.reader.Close()
	}
	p.open = nil
}

func (list PipeLister) endAt(pid, fd int) (PipeEnd, error) {
	ends, err := list(pid)
	if err != nil {
		return PipeEnd{}, err
	}
	i := slices.IndexFunc(ends, func(end PipeEnd) bool { return end.FD == fd })
	if i < 0 {
		return PipeEnd{}, fmt.Errorf("our own descriptor %d is not listed as a pipe", fd)
	}
	return ends[i], nil
}

// Check returns why the lister must not be trusted, going by what it says of two pipes
// that the process self has just made. Each is a reading and a writing descriptor.
func (list PipeLister) Check(self int, pipes [2][2]int) error {
	var peers [2]uint64
	for i, fds := range pipes {
		reader, err := list.endAt(self, fds[0])
		if err != nil {
			return err
		}
		writer, err := list.endAt(self, fds[1])
		if err != nil {
			return err
		}
		if writer.Peer == 0 || writer.Peer != reader.Handle || writer.Handle != reader.Peer {
			return errors.New("the two ends of our own pipe do not name each other")
		}
		peers[i] = writer.Peer
	}
	if peers[0] == peers[1] {
		return errors.New("two pipes of our own have the same handle")
	}
	return nil
}
