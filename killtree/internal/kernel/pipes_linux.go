package kernel

import (
	"os"
	"strconv"
	"strings"

	"github.com/atfrun/atfrun/killtree/internal/evidence"
)

// pipesOf names both ends of a pipe by its inode. It reads the links and does not follow
// them, which could wait for a dead file server.
func pipesOf(pid int) ([]evidence.PipeEnd, error) {
	dir := "/proc/" + strconv.Itoa(pid) + "/fd/"
	entries, err := os.ReadDir(dir)
	var ends []evidence.PipeEnd
	for _, entry := range entries {
		target, _ := os.Readlink(dir + entry.Name()) // it may have been closed since
		if number, ok := strings.CutPrefix(target, "pipe:["); ok {
			fd, _ := strconv.Atoi(entry.Name())
			inode, _ := strconv.ParseUint(strings.TrimSuffix(number, "]"), 10, 64) // 0 matches no pipe
			ends = append(ends, evidence.PipeEnd{FD: fd, Handle: inode, Peer: inode})
		}
	}
	return ends, err
}
