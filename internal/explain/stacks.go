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
	"sync"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/stacks"
	"github.com/atfrun/atfrun/internal/waits"
	"github.com/atfrun/atfrun/proclist"
)

const (
	// stacksLimit is for all the stacks of one tree.
	stacksLimit = 10 * time.Second
	// maxRead is how many processes of a tree have their stacks read from memory.
	maxRead = 32
)

// addStacks adds to each process of the hang, but for the repeats, where it was. Before it
// reads the first stack it pauses the tree. That keeps a stack from changing as it is read,
// and the tree from running on past its limit, but takes as long as killing the tree does.
func addStacks(ctx context.Context, tree Tree, hang *model.Hang, listed []proclist.Process, repeats waits.Repeats, options Options) (warnings []string) {
	if options.NoStacks || runtime.GOOS == "windows" || ctx.Err() != nil {
		return nil
	}
	// Continuing a run after Ctrl-Z would continue this tree too.
	defer options.Tools.Clock.BlockPause()()
	ctx, cancel := context.WithTimeout(ctx, options.Tools.scale(stacksLimit))
	defer cancel()
	pause := sync.OnceFunc(func() { _ = tree.Pause() }) // the kill reports what it missed
	if mustNotRunOn(hang, options) {
		pause()
	}
	stop := func(id proclist.ID) (stopped bool) {
		pause()
		return stateOf(id) == proclist.Stopped
	}

	var native []debuggee
	described, askDoomed := hang.Tree.Processes, func() []string { return nil }
	for i, read := 0, 0; i < len(described) && read < maxRead && ctx.Err() == nil; i++ {
		p, id := &described[i], listed[i].ID
		if repeats.Has(p.PID) {
			continue
		}
		prog, err := inTime(ctx, *p, func(p model.Process) (program, error) { return identify(p), nil })
		if err != nil {
			p.NoStacks = err.Error()
		}
		if prog.kind == nativeProgram {
			native = append(native, debuggee{p, listed[i]})
		}
		if prog.kind == nativeProgram || prog.kind == otherProgram || !stop(id) {
			continue
		}
		found, err := inTime(ctx, *p, func(p model.Process) (finding, error) { return prog.read(ctx, p.PID, options) })
		switch {
		case prog.kind == goProgram && err != nil && found.stacks == nil && options.Doomed != nil && p.PID == options.Doomed.PID:
			askDoomed = func() []string {
				return options.Doomed.addGoroutines(ctx, p, id, prog.build, options.Tools.scale(quitLimit))
			}
		case errors.Is(err, errors.ErrUnsupported):
		case found.stacks != nil || err != nil || found.check != model.CheckOutput{}:
			read++
			p.Stacks, p.CheckOutput = found.stacks, found.check
			if err != nil {
				p.NoStacks = err.Error()
			}
		}
	}
	addCheckArguments(described)
	warnings = addThreads(ctx, native, stop, options)
	return append(warnings, askDoomed()...) // last, since the kill must follow at once
}

// inTime calls read, and returns nothing if ctx ends first, since reading a process that is
// stuck in the kernel can get the reader stuck too.
func inTime[T any](ctx context.Context, p model.Process, read func(model.Process) (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		// Go's readers of executables may panic on a damaged one, and the tree is still to be killed.
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("it could not be read: %v", cause)
			}
			done <- err
		}()
		value, err = read(p)
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, nil
	}
}

// A program is what a process runs, which decides how its stacks are read.
type program struct {
	kind programKind
	// build is set for a Go program.
	build *buildinfo.BuildInfo
}

type programKind uint8

const (
	otherProgram programKind = iota // has nothing to show
	checkProgram
	bashProgram
	goProgram
	nativeProgram // only a debugger can read it
)

// identify needs no stopped process.
func identify(p model.Process) program {
	switch {
	case isCheck(p):
		return program{kind: checkProgram}
	case filepath.Base(p.Exe) == "bash":
		return program{kind: bashProgram}
	}
	executable := stacks.Executable(p.PID, p.Exe)
	switch build, err := buildinfo.ReadFile(executable); {
	case err != nil && p.Exe != "":
		return program{kind: nativeProgram}
	// Neither the go command nor atfrun is what is being tested.
	case err != nil || strings.HasPrefix(build.Path, "cmd/") || isOurself(executable):
		return program{}
	default:
		return program{goProgram, build}
	}
}

// A finding is what could be read of a process with no debugger.
type finding struct {
	stacks []model.Stack
	check  model.CheckOutput
}

// read reads a stopped process that runs the program.
func (prog program) read(ctx context.Context, pid int, options Options) (found finding, err error) {
	switch prog.kind {
	case checkProgram:
		found.check = checkOutput(pid, options)
	case bashProgram:
		// A bash that does not show its records is left unexplained, like any other shell.
		_ = stacks.WithImage(pid, func(image stacks.Image) error {
			stack, err := stacks.Bash(image)
			if len(stack.Frames) > 0 {
				found.stacks = []model.Stack{stack}
			}
			return err
		})
	case goProgram:
		err = stacks.WithImage(pid, func(image stacks.Image) (err error) {
			found.stacks, err = stacks.Goroutines(ctx, image, prog.build)
			return err
		})
	default:
	}
	return found, err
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
