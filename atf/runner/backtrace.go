package runner

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/atfrun/atfrun/internal/shebang"
)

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
