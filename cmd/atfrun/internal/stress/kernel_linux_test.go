package stress

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// waitForAll makes wait4 take a child whatever signal its exit sends.
const waitForAll = unix.WALL

func claimDescendants() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

func ownChildren() []int { return childrenOf(os.Getpid()) }

// childrenOf asks the kernel, and not proclist.
func childrenOf(pid int) (pids []int) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, file := range files {
		list, _ := os.ReadFile(file)
		for field := range strings.FieldsSeq(string(list)) {
			child, _ := strconv.Atoi(field)
			pids = append(pids, child)
		}
	}
	return pids
}

func stateOf(pid int) string {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, state, _ := bytes.Cut(stat[max(0, bytes.LastIndexByte(stat, ')')):], []byte(" "))
	return string(state[:min(1, len(state))])
}

// cgroupOf returns the directory of the cgroup that atfrun made for a case, or "".
func (r *rig) cgroupOf(name string) string {
	pids, _ := os.ReadFile(r.path("marks/" + name))
	membership, _ := os.ReadFile("/proc/" + strings.Fields(string(pids))[0] + "/cgroup")
	own, _ := os.ReadFile("/proc/self/cgroup")
	_, path, _ := strings.Cut(strings.TrimSpace(string(membership)), "0::")
	if string(own) == string(membership) {
		return ""
	}
	for _, mount := range []string{"/sys/fs/cgroup/unified", "/sys/fs/cgroup"} {
		if _, err := os.Stat(mount + path); err == nil {
			return mount + path
		}
	}
	return ""
}
