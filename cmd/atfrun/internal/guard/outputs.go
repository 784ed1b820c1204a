package guard

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
)

// outputs are where the command's stdout and stderr go.
type outputs struct {
	stdout, stderr io.Writer
	// piped says that they pass through us.
	piped bool
	// writes counts those that have begun, and unfinished those that have not ended.
	writes, unfinished atomic.Int64
	// lost is the error of a write that the command took for done.
	lost atomic.Pointer[error]
}

// countWrites puts pipes between the command and our streams. A reader that has
// stopped reading holds us no longer than the timeout.
func (o *outputs) countWrites(timeout time.Duration) {
	o.stdout, o.stderr, o.piped = countingWriter{o, outlet.Stdout()}, countingWriter{o, outlet.Stderr()}, true
	if isOneStream(os.Stdout, os.Stderr) {
		o.stderr = o.stdout // equal writers share one pipe, which keeps the order of their lines
	}
	outlet.HurryAfter(timeout)
}

// isOneStream reports false where it cannot tell: to NetBSD and Windows, all pipes look the same.
func isOneStream(a, b *os.File) bool {
	first, firstErr := a.Stat()
	second, secondErr := b.Stat()
	return firstErr == nil && secondErr == nil && os.SameFile(first, second) &&
		(first.Mode()&fs.ModeNamedPipe == 0 || runtime.GOOS != "netbsd" && runtime.GOOS != "windows")
}

// printed changes when the command prints, and for as long as it is held up by our reader.
func (o *outputs) printed() int64 {
	if o.unfinished.Load() > 0 {
		return -time.Now().UnixNano()
	}
	return o.writes.Load()
}

// err tells of output that did not reach a reader who was still there.
func (o *outputs) err() error {
	if lost := o.lost.Load(); lost != nil {
		return fmt.Errorf("the command's output was not all written: %w", *lost)
	}
	return nil
}

type countingWriter struct {
	counts *outputs
	to     *outlet.Outlet
}

func (w countingWriter) Write(data []byte) (int, error) {
	w.counts.writes.Add(1)
	w.counts.unfinished.Add(1)
	defer w.counts.unfinished.Add(-1)
	n, err := w.to.Verbatim().Write(data)
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		w.counts.lost.Store(&err)
	}
	return n, err
}
