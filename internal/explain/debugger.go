package explain

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/stacks"
	"github.com/atfrun/atfrun/proclist"
)

const (
	// maxDebugged is how many processes of a tree a debugger is run on.
	maxDebugged = 8
	// debuggerOutputKept has room for some hundreds of threads.
	debuggerOutputKept = 4 << 20

	// debuggerKills says that a debugger must end its process. Except on Linux, a
	// stopped process runs again when its tracer lets it go.
	debuggerKills = runtime.GOOS != "linux"

	yamaScope = "/proc/sys/kernel/yama/ptrace_scope"
)

// A debuggee is a process that runs native code.
type debuggee struct {
	described *model.Process
	listed    proclist.Process
}

// addThreads adds their threads' stacks to the processes that may hold the user's code: the
// user's programs, and then such of the system's as have threads, like an interpreter with an
// extension. The stack of a sleep or a cat would say nothing new. A debugger gets only a
// process that stop has stopped.
func addThreads(ctx context.Context, all []debuggee, stop func(proclist.ID) bool, options Options) (warnings []string) {
	var users, systems []debuggee
	for _, d := range all {
		if !stacks.IsSystemFile(d.described.Exe) {
			users = append(users, d)
		} else if d.listed.Threads > 1 {
			systems = append(systems, d)
		}
	}
	chosen := slices.Concat(users, systems)
	if len(chosen) > 0 && slices.ContainsFunc(stacks.Debuggers(), isInstalled) {
		chosen = slices.DeleteFunc(chosen, func(d debuggee) bool { return !stop(d.listed.ID) })
	}
	for _, d := range chosen[:min(len(chosen), maxDebugged)] {
		problem := ""
		for _, debugger := range stacks.Debuggers() {
			path, err := exec.LookPath(debugger.Name)
			if err != nil || len(d.described.Stacks) > 0 || ctx.Err() != nil {
				continue
			}
			if debuggerKills && options.Doomed == nil {
				problem = "a debugger would end it before its SIGTERM or its cleanup"
				break
			}
			printed, err := runDebugger(ctx, options.Tools, path, debugger, d.listed.PID)
			if err != nil {
				warnings = append(warnings, err.Error())
			}
			d.described.Stacks = debugger.Parse(printed)
			problem = cmp.Or(problem, debuggerProblem(debugger.Name, printed))
		}
		if ctx.Err() != nil {
			problem = "there was not enough time for a debugger"
		}
		if len(d.described.Stacks) == 0 && !stacks.IsSystemFile(d.described.Exe) {
			d.described.NoStacks = cmp.Or(problem, "install eu-stack, gdb or lldb to see it")
		}
	}
	return warnings
}

func isInstalled(debugger stacks.Debugger) bool {
	_, err := exec.LookPath(debugger.Name)
	return err == nil
}

func runDebugger(ctx context.Context, tools Tools, path string, debugger stacks.Debugger, pid int) (string, error) {
	cmd := exec.Command(path, debugger.Args(pid, debuggerKills)...)
	cmd.Dir, cmd.Env = "/", append(os.Environ(), "DEBUGINFOD_URLS=", "LC_ALL=C") // it must not wait on a network
	return tools.run(ctx, cmd, debuggerOutputKept)
}

// debuggerProblem says why a debugger gave no stack.
func debuggerProblem(name, printed string) string {
	if scope, _ := os.ReadFile(yamaScope); string(scope) == "1\n" && os.Geteuid() != 0 {
		return name + " may not attach; allow it with sysctl kernel.yama.ptrace_scope=0"
	}
	const kept = 200
	said := strings.Join(strings.Fields(strings.TrimPrefix(printed, name+":")), " ")
	return name + ": " + strings.ToValidUTF8(said[:min(len(said), kept)], "")
}
