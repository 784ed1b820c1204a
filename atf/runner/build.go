package runner

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/gotool"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
	"github.com/atfrun/atfrun/internal/treewatch"
)

// maxBuildArgs is the length of the import paths that one go command is given. Windows
// allows a command line 32,767 characters.
const maxBuildArgs = 24_000

// Build returns the programs for [Runner.List], with each Go package among them replaced by
// a copy that has the path of its test binary, or the reason why it has none. The binaries
// last until [Runner.Close].
func (r *Runner) Build(ctx context.Context, programs []*model.Program) ([]*model.Program, error) {
	defer context.AfterFunc(ctx, r.Resume)()
	programs = slices.Clone(programs)
	var waiting []*model.Program
	for i, p := range programs {
		if p.Package == nil || p.Package.Failure != "" {
			continue
		}
		programs[i] = new(*p)
		programs[i].Package = new(*p.Package)
		waiting = append(waiting, programs[i])
	}
	if len(waiting) > 0 && r.options.Building != nil {
		r.options.Building(len(waiting))
	}
	for len(waiting) > 0 {
		count := 0
		for size := 0; count < len(waiting) && size < maxBuildArgs; count++ {
			size += len(waiting[count].Package.ImportPath) + 1
		}
		if err := r.buildAtOnce(ctx, waiting[:count]); err != nil {
			return nil, err
		}
		waiting = waiting[count:]
	}
	return programs, nil
}

// buildAtOnce runs the go command as a slot's tree, so that it is paused and ended as a case is.
func (r *Runner) buildAtOnce(ctx context.Context, programs []*model.Program) error {
	s, err := r.slot(0)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(r.area.Path(), "go")
	if err != nil {
		return err
	}
	_ = os.Chmod(dir, 0o755) // for a case that runs as another user; a file system that refuses has no modes
	var importPaths []string
	for _, p := range programs {
		importPaths = append(importPaths, p.Package.ImportPath)
	}
	cmd, err := gotool.Build(dir, r.options.GoFlags, importPaths)
	if err != nil {
		return err
	}
	if err := s.openOutput(nil); err != nil {
		return err
	}
	defer s.releaseOutput(false)
	child, err := s.start(cmd, false)
	if err != nil {
		return fmt.Errorf("go test: %w", err)
	}
	select {
	case <-child.Done():
	case <-ctx.Done():
	}
	if _, err := treewatch.End(r.cleanupCtx, s.supervisor, &r.clock, treewatch.EndOptions{}); err != nil {
		return fmt.Errorf("go test: %w", err)
	}
	stderr := s.stderr.Output()
	messages := string(stderr.Head) + string(stderr.Tail)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case s.stdout.Size() == 0:
		return fmt.Errorf("go test built nothing: %s", strings.TrimSpace(messages))
	}
	log := gotool.ReadBuild(s.stdout.Reader(), messages)
	for _, p := range programs {
		result := log.Result(p.Package.ImportPath)
		p.Package.Failure, p.Package.NoTests = result.Failure, result == gotool.Result{}
		if result.Binary != nil {
			p.Path, p.Package.Args, p.Package.Env = result.Binary.Path, result.Binary.Args, slices.Concat(p.Package.Env, result.Binary.Env)
		}
		if err := protocol.CheckArgs(p); err != nil { // GOFLAGS may have added some
			return err
		}
	}
	return nil
}
