package guard

import (
	"io"
	"os"
	"sync/atomic"
	"time"
)

// outputs are where the command's stdout and stderr go.
type outputs struct {
	stdout, stderr io.Writer
	// writes counts those that have begun, and unfinished those that have not ended.
	writes, unfinished atomic.Int64
}

// countWrites puts pipes between the command and our streams.
func (o *outputs) countWrites() {
	o.stdout, o.stderr = countingWriter{o, os.Stdout}, countingWriter{o, os.Stderr}
	stdout, stdoutErr := os.Stdout.Stat()
	stderr, stderrErr := os.Stderr.Stat()
	if stdoutErr == nil && stderrErr == nil && os.SameFile(stdout, stderr) {
		o.stderr = o.stdout // equal writers share one pipe, which keeps the order of their lines
	}
}

// printed changes when the command prints, and for as long as it is held up by our reader.
func (o *outputs) printed() int64 {
	if o.unfinished.Load() > 0 {
		return -time.Now().UnixNano()
	}
	return o.writes.Load()
}

type countingWriter struct {
	counts *outputs
	file   *os.File
}

func (w countingWriter) Write(data []byte) (int, error) {
	w.counts.writes.Add(1)
	w.counts.unfinished.Add(1)
	defer w.counts.unfinished.Add(-1)
	return w.file.Write(data)
}
