//go:build soak

package stress

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const sampleInterval = 250 * time.Millisecond

func ownCgroups() (dirs []string) {
	own, _ := os.ReadFile("/proc/self/cgroup")
	_, path, _ := strings.Cut(strings.TrimSpace(string(own)), "0::")
	for _, mount := range []string{"/sys/fs/cgroup/unified", "/sys/fs/cgroup"} {
		found, _ := filepath.Glob(filepath.Join(mount, path, "killtree-*"))
		dirs = append(dirs, found...)
	}
	return dirs
}

func addKernelHoldings(held map[string]int, runner int) {
	descriptors := func(pid int) int {
		found, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		return len(found)
	}
	held["descriptors"], held["zombies"], held["cgroups"] = descriptors(runner), 0, len(ownCgroups())
	for _, supervisor := range childrenOf(runner) {
		held["descriptors"] += descriptors(supervisor)
		for _, pid := range append(childrenOf(supervisor), supervisor) {
			if stateOf(pid) == "Z" {
				held["zombies"]++
			}
		}
	}
}
