package explain

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// NeedsCheckFiles says that a hung atf-check's output can be read only through
// [Options.OpenCheckFile], since the system does not let one process open another's descriptors.
const NeedsCheckFiles = runtime.GOOS != "linux" && runtime.GOOS != "windows"

// checkOutputKept is how much of the end of each of a hung check's streams is kept.
const checkOutputKept = 16 << 10

func isCheck(p model.Process) bool { return len(p.Argv) > 0 && filepath.Base(p.Argv[0]) == "atf-check" }

// addCheckArguments takes the arguments of a shell's atf_check from the child that runs it.
func addCheckArguments(processes []model.Process) {
	for _, p := range processes {
		if len(p.Stacks) == 0 || p.Stacks[0].In != "atf_check" {
			continue
		}
		if i := slices.IndexFunc(processes, func(child model.Process) bool { return child.Parent == p.PID && isCheck(child) }); i >= 0 {
			p.Stacks[0].Args = processes[i].Argv[1:]
		}
	}
}

func checkOutput(pid int, options Options) model.CheckOutput {
	open := options.OpenCheckFile
	if open == nil && !NeedsCheckFiles {
		open = openCheckDescriptor
	}
	if open == nil {
		return model.CheckOutput{}
	}
	return model.CheckOutput{Stdout: endOfFile(open(pid, "stdout")), Stderr: endOfFile(open(pid, "stderr"))}
}

// openCheckDescriptor finds the file on Linux. atf-check opens the two in order. They
// have no name, and unlike a here-document that it inherited, are closed on exec.
func openCheckDescriptor(pid int, stream string) (*os.File, error) {
	const maxDescriptor, closeOnExec = 64, 0o2000000
	var paths []string
	for fd := 3; fd < maxDescriptor; fd++ {
		path := fmt.Sprintf("/proc/%d/fd/%d", pid, fd)
		if target, _ := os.Readlink(path); strings.HasSuffix(target, " (deleted)") {
			info, _ := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%d", pid, fd))
			var position, flags int64
			if _, err := fmt.Sscanf(string(info), "pos: %d\nflags: %o", &position, &flags); err == nil && flags&closeOnExec != 0 {
				paths = append(paths, path)
			}
		}
	}
	if len(paths) != 2 {
		return nil, os.ErrNotExist
	}
	return os.Open(paths[slices.Index([]string{"stdout", "stderr"}, stream)])
}

// endOfFile returns "" for a file that cannot be read.
func endOfFile(file *os.File, err error) string {
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	start, data := max(0, info.Size()-checkOutputKept), make([]byte, checkOutputKept)
	n, _ := file.ReadAt(data, start) // a short file ends early
	text := strings.ToValidUTF8(string(data[:n]), "\uFFFD")
	if start > 0 {
		return fmt.Sprintf("[%d bytes left out]\n%s", start, text)
	}
	return text
}
