package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree"
)

func containers() []killtree.Strategy { return []killtree.Strategy{killtree.Reaper, killtree.Cgroup} }

// A keeper knows everything that the worker's trials have started, and ends
// what is left of it. On Linux it makes the worker a subreaper, from which
// nothing can be orphaned away.
type keeper struct{}

func newKeeper() (*keeper, error) {
	return &keeper{}, os.NewSyscallError("becoming a subreaper", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// tag gives a command one more copy of the pipe, to outlast a redirection.
func (*keeper) tag(cmd *exec.Cmd, pipe *os.File) { cmd.ExtraFiles = []*os.File{pipe} }

// count returns the number of the worker's living descendants.
func (*keeper) count() int {
	n := 0
	for queue := childrenOf(os.Getpid()); len(queue) > 0; queue = queue[1:] {
		if isAlive(queue[0]) {
			n++
		}
		queue = append(queue, childrenOf(queue[0])...)
	}
	return n
}

func isAlive(pid int) bool {
	status, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	zombie := strings.Contains(string(status), "\nState:\tZ") && strings.Contains(string(status), "\nThreads:\t1\n")
	return err == nil && !zombie
}

// sweep kills and reaps until the worker has no child. It signals only children
// that it has not reaped, whose pids are therefore theirs.
func (*keeper) sweep() {
	for began := time.Now(); time.Since(began) < sweepLimit; {
		switch pid, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil); {
		case err == unix.ECHILD:
			return
		case pid > 0:
			continue
		}
		for _, child := range childrenOf(os.Getpid()) {
			_ = unix.Kill(child, unix.SIGKILL) // the next pass tries again
		}
		time.Sleep(100 * time.Microsecond)
	}
}

var hasChildrenFiles = sync.OnceValue(func() bool {
	_, err := os.Stat("/proc/thread-self/children")
	return err == nil
})

// childrenOf takes the quickest way that the kernel offers, so that the naive
// walks are seen at their best.
func childrenOf(pid int) []int {
	if !hasChildrenFiles() {
		return listedChildrenOf(pid)
	}
	tasks := "/proc/" + strconv.Itoa(pid) + "/task"
	threads, _ := os.ReadDir(tasks) // one that has gone has no children
	var pids []int
	for _, thread := range threads {
		text, _ := os.ReadFile(filepath.Join(tasks, thread.Name(), "children"))
		for word := range strings.FieldsSeq(string(text)) {
			if child, err := strconv.Atoi(word); err == nil && child > 1 {
				pids = append(pids, child)
			}
		}
	}
	return pids
}
