package bench

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// livingDescendants counts below a subreaper. An orphan moves up to it, perhaps from a list not
// yet read to one that has been. So a count of none holds only if the first list has not changed.
func livingDescendants(pid int) int {
	const attempts = 10
	for range attempts {
		n, first := 0, childrenOf(pid)
		for queue := slices.Clone(first); len(queue) > 0; queue = queue[1:] {
			if isAlive(queue[0]) {
				n++
			}
			queue = append(queue, childrenOf(queue[0])...)
		}
		if n > 0 || slices.Equal(first, childrenOf(pid)) {
			return n
		}
	}
	return 1 // something keeps making orphans
}

func isAlive(pid int) bool {
	status, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	zombie := strings.Contains(string(status), "\nState:\tZ") && strings.Contains(string(status), "\nThreads:\t1\n")
	return err == nil && !zombie
}

var hasChildrenFiles = sync.OnceValue(func() bool {
	_, err := os.Stat("/proc/thread-self/children")
	return err == nil
})

// childrenOf uses the fastest method that the kernel offers, to be fair to the naive walks.
func childrenOf(pid int) []int {
	if !hasChildrenFiles() {
		return listedChildrenOf(pid)
	}
	tasks := "/proc/" + strconv.Itoa(pid) + "/task"
	threads, _ := os.ReadDir(tasks) // a process that has exited has no children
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
