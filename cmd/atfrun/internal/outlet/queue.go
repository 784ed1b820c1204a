package outlet

import (
	"bytes"
	"io/fs"
	"os"
	"slices"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/github"
)

const (
	// maxBehind is how many bytes a reader may fall behind before whatever makes
	// more output has to wait.
	maxBehind = 1 << 20
	// pieceSize is the most that goes into one system call, so that a reader which is
	// slow can be told from one that has stopped.
	pieceSize = 8 << 10
)

// A queue holds what is to be written to one pipe or device, in order. Outlets that
// lead to the same one share it, as stdout and stderr often do. The group's mutex
// guards its fields.
type queue struct {
	group *group
	info  fs.FileInfo
	// tasks begins with the one that is being done. While there is any, a goroutine is in work.
	tasks []task
	// behind counts the bytes that are not written yet.
	behind int
	// escapes says that GitHub's runner may be the reader. line is then where the output stands.
	escapes bool
	line    github.Line

	waiters int
	// After Hurry, these count the ticks at which there was a waiter: since the
	// reader last took something, and in all.
	stalledTicks, waitedTicks int
	abandoned                 bool
}

// A task is data to write to an outlet, or else something to do to its file.
type task struct {
	outlet *Outlet
	data   []byte
	do     func() error
	// isVerbatim says that data is not to be escaped.
	isVerbatim bool
}

func (g *group) queueFor(info fs.FileInfo) *queue {
	g.mu.Lock()
	defer g.mu.Unlock()
	if i := slices.IndexFunc(g.queues, func(q *queue) bool { return os.SameFile(q.info, info) }); i >= 0 {
		return g.queues[i]
	}
	q := &queue{group: g, info: info, escapes: github.Active() && (info == nil || isStream(info, os.Stdout) || isStream(info, os.Stderr))}
	g.queues = append(g.queues, q)
	return q
}

// isStream tells by the file, since a user may name a standard stream as /dev/stdout.
func isStream(info fs.FileInfo, stream *os.File) bool {
	own, err := stream.Stat()
	return err == nil && os.SameFile(info, own)
}

func (q *queue) isIdle() bool  { return q.abandoned || len(q.tasks) == 0 }
func (q *queue) hasRoom() bool { return q.abandoned || q.behind < maxBehind }

// add queues a task, with a copy of its data.
func (q *queue) add(t task) {
	q.group.mu.Lock()
	defer q.group.mu.Unlock()
	if q.abandoned {
		t.outlet.failAsUnread()
		return
	}
	if q.escapes {
		if escaped := github.Escape(t.data, &t.outlet.line, &q.line); !t.isVerbatim {
			t.data = escaped
		}
	}
	q.behind += len(t.data)
	if last := len(q.tasks) - 1; last > 0 && t.do == nil && q.tasks[last].do == nil && q.tasks[last].outlet == t.outlet {
		q.tasks[last].data = append(q.tasks[last].data, t.data...)
		return
	}
	t.data = bytes.Clone(t.data)
	if q.tasks = append(q.tasks, t); len(q.tasks) == 1 {
		go q.work()
	}
}

func (q *queue) work() {
	g := q.group
	g.mu.Lock()
	defer g.mu.Unlock()
	for !q.isIdle() {
		t := q.tasks[0]
		piece := t.data[:min(len(t.data), pieceSize)]
		g.mu.Unlock()
		t.perform(piece)
		g.mu.Lock()
		q.behind, q.stalledTicks = q.behind-len(piece), 0
		if q.tasks[0].data = t.data[len(piece):]; len(piece) == len(t.data) {
			q.tasks[0] = task{}
			q.tasks = q.tasks[1:]
		}
		g.changed.Broadcast()
	}
}

// perform does the task, or writes that piece of it.
func (t task) perform(piece []byte) {
	var err error
	switch {
	case t.do != nil:
		err = t.do()
	case t.outlet.failed.Err() == nil:
		_, err = t.outlet.file.Write(piece)
	}
	if err != nil {
		t.outlet.fail(err)
	}
}

// wait returns when done is true, which must be so once the queue is abandoned.
// It calls done with the mutex held.
func (q *queue) wait(done func() bool) {
	q.group.mu.Lock()
	defer q.group.mu.Unlock()
	q.waiters++
	for !done() {
		q.group.changed.Wait()
	}
	q.waiters--
}
