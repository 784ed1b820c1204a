// Package outlet writes to streams whose reader may stop reading: pipes, FIFOs and
// terminals. A write to one of those cannot be called off, so it is left to a
// goroutine, and the caller decides whether to wait for that, and for how long.
//
// A write waits for its reader as usual, except in two ways. During a run, from
// [Queue] on, it does not wait at all. After [Hurry] it waits only a short time.
//
// On GitHub Actions, what goes down the pipe of stdout or stderr is escaped, so that the
// runner finds no command in it. Whatever may hold a test's text must be printed from here.
package outlet

import (
	"context"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/github"
)

// An Outlet is a file that is written through a queue, unless it is a regular one.
// Its methods may be called from any goroutine.
type Outlet struct {
	name string
	file *os.File
	// opensLate says that the queue's goroutine sets file, and alone may use it.
	opensLate bool
	// queue is nil for a regular file.
	queue *queue
	// failed ends with the first error of a queued operation as its cause.
	failed context.Context
	fail   context.CancelCauseFunc
	// borrowed says that Close leaves the file open.
	borrowed bool
	// line is where the outlet's own output stands. The group's mutex guards it.
	line github.Line
}

var (
	stdout = sync.OnceValue(func() *Outlet { return process().borrow("stdout", os.Stdout) })
	stderr = sync.OnceValue(func() *Outlet { return process().borrow("stderr", os.Stderr) })
)

// Stdout returns the outlet of the standard output.
func Stdout() *Outlet { return stdout() }

// Stderr returns the outlet of the standard error.
func Stderr() *Outlet { return stderr() }

// Open returns an outlet for the file at path, which open opens. Opening a FIFO waits
// for a reader, so that is queued like a write, and an error from it comes later.
func Open(path string, open func() (*os.File, error)) (*Outlet, error) {
	return process().open(path, open)
}

func (g *group) open(path string, open func() (*os.File, error)) (*Outlet, error) {
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		o := g.newOutlet(path, nil, info)
		o.opensLate = true
		o.queue.add(task{outlet: o, do: func() (err error) {
			o.file, err = open()
			return err
		}})
		return o, nil
	}
	file, err := open()
	if err != nil {
		return nil, err
	}
	info, _ := file.Stat()
	return g.newOutlet(path, file, info), nil
}

func (g *group) borrow(name string, file *os.File) *Outlet {
	info, _ := file.Stat()
	o := g.newOutlet(name, file, info)
	o.borrowed = true
	return o
}

// newOutlet takes a file of which nothing is known, with nil info, for one that may block.
func (g *group) newOutlet(name string, file *os.File, info fs.FileInfo) *Outlet {
	o := &Outlet{name: name, file: file}
	o.failed, o.fail = context.WithCancelCause(context.Background())
	if info == nil || !info.Mode().IsRegular() {
		o.queue = g.queueFor(info)
	}
	return o
}

// Write implements [io.Writer]. When it does not wait, its error is that of an earlier write.
func (o *Outlet) Write(data []byte) (int, error) { return o.write(data, false) }

// Verbatim returns a writer that escapes nothing, for those who may command GitHub's runner.
func (o *Outlet) Verbatim() io.Writer { return verbatim{o} }

type verbatim struct{ outlet *Outlet }

func (v verbatim) Write(data []byte) (int, error) { return v.outlet.write(data, true) }

func (o *Outlet) write(data []byte, isVerbatim bool) (int, error) {
	if o.queue == nil {
		return o.file.Write(data)
	}
	if o.failed.Err() == nil && len(data) > 0 {
		o.queue.add(task{outlet: o, data: data, isVerbatim: isVerbatim})
		o.queue.wait(func() bool { return o.queue.group.queueing || o.queue.isIdle() })
	}
	if err := context.Cause(o.failed); err != nil {
		return 0, err
	}
	return len(data), nil
}

// Paced returns a writer that waits while the reader is far behind, even during a
// run. It is for output of any size, from a goroutine that can afford to wait.
func (o *Outlet) Paced() io.Writer { return paced{o} }

type paced struct{ outlet *Outlet }

func (p paced) Write(data []byte) (int, error) {
	if q := p.outlet.queue; q != nil {
		q.wait(q.hasRoom)
	}
	return p.outlet.Write(data)
}

// Flush waits until all that was written has reached the file, and returns the first error.
func (o *Outlet) Flush() error {
	if o.queue != nil {
		o.queue.wait(o.queue.isIdle)
	}
	return context.Cause(o.failed)
}

// Close flushes the outlet and closes its file, unless that is a standard stream. It
// does nothing to a nil Outlet.
func (o *Outlet) Close() error {
	switch {
	case o == nil:
		return nil
	case o.borrowed:
	case o.queue == nil:
		return o.file.Close()
	default:
		o.queue.add(task{outlet: o, do: func() error { return o.file.Close() }})
	}
	return o.Flush()
}

// AfterFailure calls f, in its own goroutine, if a queued write fails before stop is called.
func (o *Outlet) AfterFailure(f func(error)) (stop func() bool) {
	return context.AfterFunc(o.failed, func() { f(context.Cause(o.failed)) })
}

// Busy reports whether something that was written has yet to reach the file.
func (o *Outlet) Busy() bool {
	if o.queue == nil {
		return false
	}
	o.queue.group.mu.Lock()
	defer o.queue.group.mu.Unlock()
	return !o.queue.isIdle()
}

// File returns the file, to ask what it is and not to write to it. For a FIFO that
// [Open] was given it returns nil.
func (o *Outlet) File() *os.File {
	if o == nil || o.opensLate {
		return nil
	}
	return o.file
}

// IsRegular reports whether the file is a regular one, which never waits for a reader.
func (o *Outlet) IsRegular() bool { return o.queue == nil }
