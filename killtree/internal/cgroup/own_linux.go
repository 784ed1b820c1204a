package cgroup

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/internal/cgrouppath"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
)

var ownDir = sync.OnceValues(func() (string, error) {
	table, err := cgrouppath.Read()
	if err != nil {
		return "", err
	}
	dir, err := table.Unified()
	if err != nil {
		return "", err
	}
	if filepath.Base(dir) == ownersLeaf {
		dir = filepath.Dir(dir)
	}
	// Another mount may cover the one in the table.
	var fsInfo unix.Statfs_t
	if err := unix.Statfs(dir, &fsInfo); err != nil || fsInfo.Type != unix.CGROUP2_SUPER_MAGIC {
		return "", fmt.Errorf("%s is hidden by another mount", dir)
	}
	return dir, nil
})

// Check returns why cgroups cannot be used here. It finds out once, by making one
// and starting a process in it, and then removes the stale cgroups of dead runs.
var Check = sync.OnceValue(func() error {
	c, err := Create("trial-" + strconv.FormatUint(rand.Uint64(), 36))
	if err != nil {
		return err
	}
	err = errors.Join(c.try(), c.Remove())
	RemoveStale("")
	return err
})

func (c *Cgroup) try() error {
	if unix.Faccessat(c.fd, "cgroup.kill", unix.W_OK, 0) != nil {
		return errors.New("this kernel has no cgroup.kill, which came with Linux 5.14")
	}
	// The exec is meant to fail. Its ENOTDIR proves that the child started in the cgroup.
	_, err := syscall.ForkExec("/dev/null/none", []string{"none"}, &syscall.ProcAttr{
		Sys: &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: c.fd},
	})
	if !errors.Is(err, unix.ENOTDIR) {
		return fmt.Errorf("cannot start a process in %s: %w", c.path, err)
	}
	return nil
}

// CheckDelegated returns an error if systemd manages the caller's cgroup and
// has not handed it over. Root can write there all the same, but should not
// do so unasked.
func CheckDelegated() error {
	dir, err := ownDir()
	if err != nil {
		return err
	}
	if _, err := os.Stat("/run/systemd/system"); err != nil || strings.HasPrefix(filepath.Base(dir), prefix) {
		return nil
	}
	for _, attribute := range []string{"user.delegate", "trusted.delegate"} {
		var value [1]byte
		if n, _ := unix.Getxattr(dir, attribute, value[:]); n == 1 && value[0] == '1' {
			return nil
		}
	}
	// A user's manager sets no attribute, and all its cgroups belong to the user,
	// delegated or not. Only the unit's settings tell them apart.
	if unitFile, err := os.ReadFile(transientUnitFile(dir, os.Geteuid())); err == nil && saysDelegate(string(unitFile)) {
		return nil
	}
	return fmt.Errorf("systemd has not delegated %s (systemd-run --user --scope -p Delegate=yes does)", dir)
}

// RemoveStale empties and removes the caller's unlocked cgroups whose tag begins
// with tag. It ignores failures, since the next call tries again.
func RemoveStale(tag string) {
	for _, dir := range ownedDirs(tag) {
		c, err := lock(dir, unix.LOCK_NB)
		if err != nil {
			continue
		}
		if !c.Empty() && c.Kill() == nil {
			kernel.Poll(time.Now().Add(time.Second), c.Empty)
		}
		_ = c.Remove()
	}
}

// ownedDirs returns the caller's cgroups whose tag begins with tag, as far as they
// can be listed.
func ownedDirs(tag string) (dirs []string) {
	parent, err := ownDir()
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix+tag) && ownedByCaller(entry) {
			dirs = append(dirs, filepath.Join(parent, entry.Name()))
		}
	}
	return dirs
}

func ownedByCaller(entry os.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}
