package cgroup

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"

	"github.com/atfrun/atfrun/internal/cgrouppath"
)

// Thaw undoes a freeze of the caller's cgroups whose tag begins with tag, and
// returns the directories of those that were frozen. Nothing in this module
// freezes a cgroup, so another process did.
func Thaw(tag string) (thawed []string) {
	for _, dir := range ownedDirs(tag) {
		if fileHas(filepath.Join(dir, "cgroup.freeze"), "1") && writeTo(dir, "cgroup.freeze", "0") == nil {
			thawed = append(thawed, dir)
		}
	}
	return thawed
}

// freezers are the two kinds of hierarchy that can freeze a process, each with
// the file that tells of it.
var freezers = [...]struct{ controller, file, frozen string }{
	{"", "cgroup.events", "frozen 1"},
	{"freezer", "freezer.state", "FROZEN"},
}

// TakeBack moves a child of the caller that has been put in a frozen cgroup back
// into the caller's own, where it was born. It returns the frozen cgroup's
// directory, or "" if there is none. That cgroup is not ours, and is left as it is.
func TakeBack(child int) (frozenDir string, err error) {
	pid := strconv.Itoa(child)
	theirs, _ := os.ReadFile("/proc/" + pid + "/cgroup")
	ours, _ := os.ReadFile("/proc/self/cgroup")
	if len(theirs) == 0 || bytes.Equal(theirs, ours) { // the caller runs, so its own are not frozen
		return "", nil
	}
	own, _ := cgrouppath.Read() // a table that cannot be read has no directories
	other, _ := own.Of(child)
	for _, freezer := range freezers {
		dir, home := other.Dir(freezer.controller), own.Dir(freezer.controller)
		if dir != "" && home != "" && fileHas(filepath.Join(dir, freezer.file), freezer.frozen) {
			return dir, writeTo(home, "cgroup.procs", pid)
		}
	}
	return "", nil
}

func fileHas(path, text string) bool {
	data, _ := os.ReadFile(path)
	return bytes.Contains(data, []byte(text))
}
