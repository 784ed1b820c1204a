package explain

import (
	"context"
	"debug/buildinfo"
	"io"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/stacks"
	"github.com/atfrun/atfrun/proclist"
)

const (
	// quitLimit is how long a Go program gets to print its goroutines.
	quitLimit = time.Second
	maxDump   = 16 << 20
)

// Doomed is the command of a tree that is about to be killed. If it is a Go program whose
// memory cannot be read, it is ended by the signal that has it print its goroutines.
type Doomed struct {
	// PID is 0 if its stderr cannot be read.
	PID int
	// DivertStderr returns what the command prints from now on, which nobody else is shown.
	DivertStderr func() io.Reader
}

func (d Doomed) goroutines(ctx context.Context, id proclist.ID, build *buildinfo.BuildInfo, limit time.Duration) []model.Stack {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if ctx.Err() != nil {
		return nil
	}
	stderr := d.DivertStderr()
	quit(id.PID)
	for ctx.Err() == nil && stateOf(id) != proclist.Zombie {
		time.Sleep(5 * time.Millisecond)
	}
	dump, _ := io.ReadAll(io.LimitReader(stderr, maxDump)) // what could be read is all there is to show
	return stacks.ParseGoDump(string(dump), build)
}
