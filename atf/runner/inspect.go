package runner

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/runner/internal/capture"
	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/killtree"
)

const (
	// toolLimit is for one run of a debugger or of the user's command.
	toolLimit = 10 * time.Second
	// inspectionLimit is for all such runs on one hung tree.
	inspectionLimit = 30 * time.Second
	// maxInspected is how many processes of a hung tree the command is run for.
	maxInspected = 32
	// A tool is ended once it has written toolOutputLimit bytes, and the first
	// toolOutputKept are kept.
	toolOutputLimit = 16 << 20
	toolOutputKept  = 32 << 10
)

// recordHang adds the process tree to the result, before any of it is signalled.
func (e *execution) recordHang(ctx context.Context, phase model.Phase, limit time.Duration) {
	processes, err := e.slot.supervisor.Processes()
	e.warn("the hung tree could not all be listed", err)
	hang := model.Hang{Phase: phase, Limit: limit, Tree: treewatch.Describe(processes)}
	if len(e.options.OnTimeout) > 0 {
		ctx, cancel := context.WithTimeout(ctx, e.options.limit(inspectionLimit, nil))
		defer cancel()
		for i := 0; i < min(maxInspected, len(hang.Tree.Processes)) && ctx.Err() == nil; i++ {
			p := &hang.Tree.Processes[i]
			argv := inspectionArgv(e.options.OnTimeout, *p)
			p.Inspection = e.runTool(ctx, killtree.Command(context.Background(), argv[0], argv[1:]...))
		}
	}
	e.result.Hangs = append(e.result.Hangs, hang)
}

func inspectionArgv(template []string, p model.Process) []string {
	pid := strconv.Itoa(p.PID)
	replacer := strings.NewReplacer("{pid}", pid, "{exe}", p.Exe)
	var argv []string
	for _, word := range template {
		argv = append(argv, replacer.Replace(word))
	}
	if !slices.ContainsFunc(template, func(word string) bool { return strings.Contains(word, "{pid}") }) {
		argv = append(argv, pid)
	}
	return argv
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
	if index < 0 {
		return ""
	}
	for _, argv := range [][]string{
		{"gdb", "-nx", "-batch", "-iex", "set auto-load off", "-ex", "thread apply all backtrace 64", e.launch.Path, cores[index]},
		{"lldb", "--no-lldbinit", "--batch", "-o", "thread backtrace all", "--core", cores[index], e.launch.Path},
	} {
		if path, err := exec.LookPath(argv[0]); err == nil {
			env := append(os.Environ(), "DEBUGINFOD_URLS=") // it must not wait on a network
			return e.runTool(ctx, systemCommand(path, argv, env, string(filepath.Separator), e.user))
		}
	}
	return ""
}

// runTool returns what cmd printed, or why it printed nothing. The command gets a
// supervisor of its own, so that it is not part of the case's tree and does not
// outlive the case.
func (e *execution) runTool(ctx context.Context, cmd *exec.Cmd) string {
	output, err := capture.New(e.slot.dir.Path(), nil)
	if err != nil {
		return fmt.Sprintf("[%v]\n", err)
	}
	defer output.Close()
	supervisor, err := killtree.NewSupervisor(e.runner.strategy)
	if err != nil {
		return fmt.Sprintf("[%v]\n", err)
	}
	cmd.Stdout, cmd.Stderr = output.OS(), output.OS()
	child, err := supervisor.Start(cmd)
	stop := treewatch.Exited
	if err == nil {
		stop, _ = treewatch.Watch{
			Done: child.Done(), Interrupt: ctx.Done(), Limit: e.options.limit(toolLimit, nil),
			HasTooMuchOutput: func() bool { return output.Size() > toolOutputLimit },
		}.Wait(&e.runner.clock, e.runner.clock.Now())
	}
	e.warn("a debugger's processes may have survived", supervisor.Close())

	printed := output.Output().Head
	text := string(printed[:min(len(printed), toolOutputKept)])
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	switch {
	case err != nil:
		return fmt.Sprintf("[%v]\n", err)
	case stop != treewatch.Exited:
		return text + "[ended before it had finished]\n"
	case len(printed) > toolOutputKept:
		return text + "[the rest is left out]\n"
	}
	return text
}
