package explain

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"fmt"
	"io"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/stacks"
	"github.com/atfrun/atfrun/proclist"
)

const (
	// quitLimit is how long a Go program gets to begin printing its goroutines, and how long
	// it may then pause. It prints a few bytes at a time, so on a slow machine the whole takes longer.
	quitLimit = time.Second
	maxDump   = 16 << 20
	// dumpStart tells the runtime's dump from the output of a program that handles the signal.
	dumpStart = "SIGQUIT: quit"
)

// Doomed is the command of a tree that is about to be killed. If it is a Go program whose
// memory cannot be read, it is ended by the signal that has it print its goroutines.
type Doomed struct {
	// PID is 0 if its stderr cannot be read.
	PID int
	// DivertStderr returns what the command prints from now on, which nobody else is shown.
	DivertStderr func() io.Reader
}

// addGoroutines returns a warning if the program printed only some of them.
func (d Doomed) addGoroutines(ctx context.Context, p *model.Process, id proclist.ID, build *buildinfo.BuildInfo, limit time.Duration) (warnings []string) {
	var dump []byte
	var isWhole bool
	if ctx.Err() == nil {
		stderr := d.DivertStderr()
		quit(id.PID)
		dump, isWhole = readDump(ctx, stderr, func() bool { return stateOf(id) == proclist.Zombie }, limit)
	}
	if p.Stacks = stacks.ParseGoDump(string(dump), build); len(p.Stacks) == 0 {
		p.NoStacks = "it printed no goroutines in time after SIGQUIT"
	} else if !isWhole {
		return []string{fmt.Sprintf("process %d had not finished printing its goroutines, so some may be missing", p.PID)}
	}
	return nil
}

// readDump follows stderr, which is a growing file, until the program has ended or stalls.
func readDump(ctx context.Context, stderr io.Reader, hasEnded func() bool, limit time.Duration) (_ []byte, isWhole bool) {
	var dump bytes.Buffer
	stderr = io.LimitReader(stderr, maxDump)
	hasBegun := false
	for deadline := time.Now().Add(limit); ; time.Sleep(5 * time.Millisecond) {
		ended := hasEnded()
		searched := max(0, dump.Len()-len(dumpStart))
		added, _ := dump.ReadFrom(stderr) // what could be read is all there is to show
		if hasBegun = hasBegun || bytes.Contains(dump.Bytes()[searched:], []byte(dumpStart)); hasBegun && added > 0 {
			deadline = time.Now().Add(limit)
		}
		if isFull := dump.Len() == maxDump; ended || isFull || ctx.Err() != nil || time.Now().After(deadline) {
			return dump.Bytes(), ended && !isFull
		}
	}
}
