package capture

import (
	"bytes"
	"io"
	"slices"
	"sync"
	"time"
)

// pollInterval is how long a write may go unnoticed where the kernel does not tell of it.
const pollInterval = 10 * time.Millisecond

// A Copy asks for a stream to be copied to a writer. A nil writer gets nothing.
type Copy struct {
	From *File
	To   io.Writer
}

// A Follower copies streams as they grow, from one goroutine. A writer that blocks
// holds up only that goroutine, and never the command. A nil Follower does nothing.
type Follower struct {
	streams           []*followed
	stopping, stopped chan struct{}
	stopOnce          sync.Once

	mu sync.Mutex
	// lineEnds holds the sizes of the streams at each call of EndLines that is yet to take effect.
	lineEnds [][]int64
}

type followed struct {
	Copy
	copied int64
	// last is the end of what has been copied.
	last []byte
}

// Follow starts the copies, or returns nil if there are none. What was written to one
// stream is copied before anything that was written later to a stream after it.
func Follow(copies ...Copy) *Follower {
	var streams []*followed
	var files []*File
	for _, c := range copies {
		if c.To != nil {
			streams, files = append(streams, &followed{Copy: c}), append(files, c.From)
		}
	}
	if len(streams) == 0 {
		return nil
	}
	f := &Follower{streams: streams, stopping: make(chan struct{}), stopped: make(chan struct{})}
	written := notifyOfWrites(files, f.stopping)
	go func() {
		defer close(f.stopped)
		for isLast := false; !isLast; {
			select {
			case <-f.stopping:
				isLast = true
			case <-written:
			case <-time.After(pollInterval):
			}
			f.catchUp()
		}
	}()
	return f
}

// EndLines adds a newline to each copy whose stream now stands in the middle of a
// line, so that the next command's output starts one. It does not wait for the writers.
func (f *Follower) EndLines() {
	if f != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.lineEnds = append(f.lineEnds, f.sizes())
	}
}

// Stop returns when all that has been written is copied. It may be called again.
func (f *Follower) Stop() {
	if f != nil {
		f.stopOnce.Do(func() { close(f.stopping) })
		<-f.stopped
	}
}

// sizes measures the last stream first, which gives the order that Follow promises.
func (f *Follower) sizes() []int64 {
	sizes := make([]int64, len(f.streams))
	for i, s := range slices.Backward(f.streams) {
		sizes[i] = s.From.Size()
	}
	return sizes
}

func (f *Follower) catchUp() {
	f.mu.Lock()
	lineEnds, sizes := f.lineEnds, f.sizes()
	f.lineEnds = nil
	f.mu.Unlock()
	for _, ends := range lineEnds {
		for i, s := range f.streams {
			s.copyUpTo(ends[i])
			s.endLine()
		}
	}
	for i, s := range f.streams {
		s.copyUpTo(sizes[i])
	}
}

// copyUpTo ignores a write error, such as a closed pipe, which must not affect the case.
func (s *followed) copyUpTo(size int64) {
	// On Linux `echo >/dev/stdout` truncates, and the file may have grown again since.
	if !bytes.Equal(s.last, s.From.read(s.copied-int64(len(s.last)), int64(len(s.last)))) {
		s.copied, s.last = 0, nil
	}
	const pieceSize, lastSize = 32 << 10, 64
	for s.copied < size {
		piece := s.From.read(s.copied, min(size-s.copied, pieceSize))
		if len(piece) == 0 {
			return
		}
		s.copied, s.last = s.copied+int64(len(piece)), piece[max(0, len(piece)-lastSize):]
		if _, err := s.To.Write(piece); err != nil {
			s.copied, s.last = size, nil
		}
	}
}

func (s *followed) endLine() {
	if len(s.last) > 0 && !bytes.HasSuffix(s.last, []byte("\n")) {
		_, _ = io.WriteString(s.To, "\n") // as in copyUpTo
	}
}

// OneAtATime returns a writer to w that several streams can be followed into, or nil for nil.
func OneAtATime(w io.Writer) io.Writer {
	if w == nil {
		return nil
	}
	return &lockedWriter{w: w}
}

type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(data)
}
