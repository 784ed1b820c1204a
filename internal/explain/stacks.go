package explain

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/stacks"
	"github.com/atfrun/atfrun/proclist"
)

const (
	// stacksLimit is for all the stacks of one tree.
	stacksLimit = 10 * time.Second
	// maxRead is how many processes of a tree have their stacks read from memory.
	maxRead = 32
)

// addStacks pauses the tree, and adds to each described process where it was. The pause
// keeps a stack from changing as it is read, and the tree from running on past its limit.
func addStacks(ctx context.Context, tree Tree, listed []proclist.Process, described []model.Process, options Options) (warnings []string) {
	if options.NoStacks || runtime.GOOS == "windows" || ctx.Err() != nil {
		return nil
	}
	// Continuing a run after Ctrl-Z would continue this tree too.
	defer options.Tools.Clock.BlockPause()()
	ctx, cancel := context.WithTimeout(ctx, options.Tools.scale(stacksLimit))
	defer cancel()
	_ = tree.Pause() // a process that it missed is left out below, and the kill reports the rest

	var native []debuggee
	askDoomed := func() {}
	for i, read := 0, 0; i < len(described) && read < maxRead && ctx.Err() == nil; i++ {
		p, id := &described[i], listed[i].ID
		if stateOf(id) != proclist.Stopped {
			continue
		}
		found := readInTime(ctx, *p, options)
		switch {
		case found.isNative:
			native = append(native, debuggee{p, listed[i]})
		case found.build != nil && found.err != nil && options.Doomed != nil && p.PID == options.Doomed.PID:
			askDoomed = func() {
				if p.Stacks = options.Doomed.goroutines(ctx, id, found.build, options.Tools.scale(quitLimit)); len(p.Stacks) == 0 {
					p.NoStacks = "it printed no goroutines in time after SIGQUIT"
				}
			}
		case errors.Is(found.err, errors.ErrUnsupported):
		case found.stacks != nil || found.err != nil || found.check != model.CheckOutput{}:
			read++
			p.Stacks, p.CheckOutput = found.stacks, found.check
			if found.err != nil {
				p.NoStacks = found.err.Error()
			}
		}
	}
	addCheckArguments(described)
	warnings = addThreads(ctx, native, options)
	askDoomed() // last, since the kill must follow at once
	return warnings
}

// A finding is what could be read of a process with no debugger.
type finding struct {
	stacks []model.Stack
	check  model.CheckOutput
	err    error
	// build is nil unless it is a Go program.
	build *buildinfo.BuildInfo
	// isNative says that only a debugger can tell more.
	isNative bool
}

// readInTime gives up when ctx ends, since reading a process that is stuck in
// the kernel can get the reader stuck too.
func readInTime(ctx context.Context, p model.Process, options Options) finding {
	done := make(chan finding, 1)
	go func() {
		// Go's readers of executables may panic on a damaged one, and the tree is still to be killed.
		defer func() {
			if cause := recover(); cause != nil {
				done <- finding{err: fmt.Errorf("it could not be read: %v", cause)}
			}
		}()
		done <- readProcess(ctx, p, options)
	}()
	select {
	case found := <-done:
		return found
	case <-ctx.Done():
		return finding{}
	}
}

func readProcess(ctx context.Context, p model.Process, options Options) (found finding) {
	executable := stacks.Executable(p.PID, p.Exe)
	if isCheck(p) {
		return finding{check: checkOutput(p.PID, options)}
	}
	if filepath.Base(p.Exe) == "bash" {
		// A bash that does not show its records is left unexplained, like any other shell.
		_ = stacks.WithImage(p.PID, func(image stacks.Image) error {
			stack, err := stacks.Bash(image)
			if len(stack.Frames) > 0 {
				found.stacks = []model.Stack{stack}
			}
			return err
		})
		return found
	}
	build, err := buildinfo.ReadFile(executable)
	if err != nil {
		return finding{isNative: p.Exe != ""}
	}
	// Neither the go command nor atfrun is what is being tested.
	if strings.HasPrefix(build.Path, "cmd/") || isOurself(executable) {
		return finding{}
	}
	found.build = build
	found.err = stacks.WithImage(p.PID, func(image stacks.Image) (err error) {
		found.stacks, err = stacks.Goroutines(ctx, image, build)
		return err
	})
	return found
}

func isOurself(executable string) bool {
	path, _ := os.Executable() // Stat, below, then fails
	self, err := os.Stat(path)
	other, otherErr := os.Stat(executable)
	return err == nil && otherErr == nil && os.SameFile(self, other)
}

// stateOf takes a process that is gone for a zombie.
func stateOf(id proclist.ID) proclist.State {
	if now, err := proclist.Find(id.PID); err == nil && now.ID == id {
		return now.State
	}
	return proclist.Zombie
}
