package runner

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/atfrun/atfrun/atf/internal/hostshell"
	"github.com/atfrun/atfrun/internal/explain"
	"github.com/atfrun/atfrun/internal/shebang"
	"github.com/atfrun/atfrun/killtree"
)

// maxSearchedOutput is the most stdout that is read for a hung case's running tests,
// since the case runs on meanwhile.
const maxSearchedOutput = 16 << 20

// explain adds the process tree to the result, if the runner is about to end a command.
// It must come after the verdict, on which nothing that it does may bear. isLast
// says that the case has no further command.
func (e *execution) explain(s step, isLast bool) {
	if s.hang == nil {
		return
	}
	options := explain.Options{Tools: e.tools(), OnTimeout: e.options.OnTimeout, Stopping: e.stopping}
	// A timeout that the case expected needs no explaining.
	options.NoStacks = e.options.NoStacks || s.TimedOut && e.result.Verdict.Good()
	options.HasAlarm = e.program.Package != nil
	if e.watchesChecks() {
		options.OpenCheckFile = func(pid int, stream string) (*os.File, error) {
			return e.files.Open(hostshell.CaptureName(pid, stream))
		}
	}
	// The tree is continued for BeforeCleanup, so the strategy must hold the orphans of a command that quit.
	holdsOrphans := e.runner.strategy&(killtree.Reaper|killtree.Track|killtree.Cgroup) != 0
	if isLast && e.options.Grace == 0 && (e.options.BeforeCleanup == nil || holdsOrphans) {
		options.Doomed = &explain.Doomed{PID: s.child.PID(), DivertStderr: e.slot.stderr.Divert}
	}
	e.result.Warnings = append(e.result.Warnings, explain.Fill(e.runner.cleanupCtx, s.hang, e.slot.supervisor, options)...)
	if s.TimedOut {
		e.result.Hangs = append(e.result.Hangs, *s.hang)
	} else {
		e.result.Cuts = append(e.result.Cuts, *s.hang)
	}
}

func (e *execution) tools() explain.Tools {
	return explain.Tools{
		Strategy: e.runner.strategy, Clock: &e.runner.clock,
		Scale: func(limit time.Duration) time.Duration { return e.options.limit(limit, nil) },
	}
}

// backtrace has a debugger read the body's core file, if both exist. The debugger
// runs as the case's user, who made the file and may have made it a link.
func (e *execution) backtrace(ctx context.Context, pid int) string {
	workDir, name := e.files.WorkDir(), filepath.Base(e.launch.Path)
	cores := []string{"core", "core." + strconv.Itoa(pid), name + ".core", name[:min(len(name), 16)] + ".core", name[:min(len(name), 19)] + ".core"}
	for i, core := range cores {
		cores[i] = filepath.Join(workDir, core)
	}
	cores = append(cores, "/cores/core."+strconv.Itoa(pid))
	index := slices.IndexFunc(cores, func(path string) bool {
		info, err := os.Lstat(path)
		return err == nil && info.Mode().IsRegular()
	})
	// A script's core is its interpreter's, which says nothing about the script.
	if line, _ := shebang.Read(e.launch.Path); index < 0 || e.launch.Interpreter != "" || line.Script {
		return ""
	}
	for _, argv := range [][]string{
		{"gdb", "-nx", "-batch", "-iex", "set auto-load off", "-ex", "thread apply all backtrace 64", e.launch.Path, cores[index]},
		{"lldb", "--no-lldbinit", "--batch", "-o", "thread backtrace all", "--core", cores[index], e.launch.Path},
	} {
		if path, err := exec.LookPath(argv[0]); err == nil {
			env := append(os.Environ(), "DEBUGINFOD_URLS=") // it must not wait on a network
			printed, err := e.tools().Run(ctx, systemCommand(path, argv, env, string(filepath.Separator), e.user))
			if err != nil {
				e.result.Warnings = append(e.result.Warnings, err.Error())
			}
			return printed
		}
	}
	return ""
}

// watchesChecks reports whether atf-check is to collect output in the case's own directory.
// That costs a little, so it is done only where a hang's report or the idle limit needs it.
func (e *execution) watchesChecks() bool {
	return e.launch.Interpreter != "" && runtime.GOOS != "windows" &&
		(explain.NeedsCheckFiles && !e.options.NoStacks || e.options.IdleTimeout > 0)
}

// printed returns a function that tells how much the case and its running checks have printed.
func (e *execution) printed() func() int64 {
	outputSize, dir := e.slot.outputSize(), e.files.Path()
	return func() int64 {
		size := outputSize()
		entries, _ := os.ReadDir(dir) // what cannot be read is not counted
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
				size += info.Size()
			}
		}
		return size
	}
}
