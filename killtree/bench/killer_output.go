package bench

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
)

// maxKillerOutput is how much of a killer's output is quoted.
const maxKillerOutput = 500

// killerOutput keeps the start of what a killer prints, and drops the rest.
type killerOutput struct {
	ended chan struct{}
	mu    sync.Mutex
	start []byte
}

// newKillerOutput also returns the file for the killer to print to, which the caller closes.
func newKillerOutput() (*killerOutput, *os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	o := &killerOutput{ended: make(chan struct{})}
	go func() {
		defer close(o.ended)
		defer r.Close()
		_, _ = io.Copy(o, r) // after an error, what was read is enough
	}()
	return o, w, nil
}

func (o *killerOutput) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.start = append(o.start, data[:min(len(data), maxKillerOutput-len(o.start))]...)
	return len(data), nil
}

// quote returns the output as the end of a message, or "" if there is none.
func (o *killerOutput) quote() string {
	select {
	case <-o.ended:
	case <-time.After(time.Second): // something that the killer started has the pipe
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.start) == 0 {
		return ""
	}
	return fmt.Sprintf("; it printed %q", strings.TrimSpace(string(o.start)))
}
