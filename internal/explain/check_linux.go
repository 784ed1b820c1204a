package explain

import (
	"fmt"
	"os"
	"syscall"

	"github.com/atfrun/atfrun/atf/model"
)

// checkOutput reads the files in which an atf-check collects its command's stdout and
// stderr. It opens them in that order, and they have no name.
func checkOutput(pid int) model.CheckOutput {
	const maxDescriptor = 64
	var files []string
	for fd := 3; fd < maxDescriptor; fd++ {
		path := fmt.Sprintf("/proc/%d/fd/%d", pid, fd)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Sys().(*syscall.Stat_t).Nlink == 0 && !isInherited(pid, fd) {
			files = append(files, path)
		}
	}
	if len(files) != 2 {
		return model.CheckOutput{}
	}
	return model.CheckOutput{Stdout: endOfFile(files[0]), Stderr: endOfFile(files[1])}
}

// isInherited tells a file such as a here-document from those that atf-check opened itself.
func isInherited(pid, fd int) bool {
	info, _ := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%d", pid, fd))
	var position, flags int64
	_, err := fmt.Sscanf(string(info), "pos: %d\nflags: %o", &position, &flags)
	return err != nil || flags&syscall.O_CLOEXEC == 0
}
