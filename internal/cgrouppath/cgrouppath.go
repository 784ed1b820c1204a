// Package cgrouppath finds the directories of the caller's cgroups on Linux.
package cgrouppath

import (
	"errors"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A Table holds the contents of /proc/self/cgroup and /proc/self/mountinfo.
type Table struct{ membership, mounts string }

// Read returns the caller's table.
func Read() (Table, error) {
	membership, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return Table{}, err
	}
	mounts, err := os.ReadFile("/proc/self/mountinfo")
	return Table{string(membership), string(mounts)}, err
}

// Of returns the table of another process, as the caller's mounts show it.
func (t Table) Of(pid int) (Table, error) {
	membership, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cgroup")
	return Table{string(membership), t.mounts}, err
}

// Dir returns the directory of the cgroup in the hierarchy of version 1 that has
// the controller, or for "" in that of version 2. It returns "" if there is none.
func (t Table) Dir(controller string) string {
	_, dir, _ := t.locate(controller)
	return dir
}

// Unified returns the directory of the caller's cgroup of version 2.
func (t Table) Unified() (string, error) {
	_, dir, err := t.locate("")
	return dir, err
}

// Lineage returns the directories of the caller's cgroup and of the ancestors that
// are in sight, nearest first. They are those of version 1 if that has the
// controller, and otherwise of version 2.
func (t Table) Lineage(controller string) (dirs []string) {
	top, dir, err := t.locate(controller)
	if err != nil {
		if top, dir, err = t.locate(""); err != nil {
			return nil
		}
	}
	for ; len(dir) > len(top); dir = path.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return append(dirs, top)
}

// locate returns the mount point of a hierarchy, and the caller's cgroup below it.
// Version 2 is the hierarchy whose controller is "".
func (t Table) locate(controller string) (top, dir string, err error) {
	var own string
	for line := range strings.Lines(t.membership) {
		if fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3); len(fields) == 3 && isListed(fields[1], controller) {
			own = fields[2]
		}
	}
	if own == "" {
		return "", "", errors.New("this process is in no cgroup of version 2")
	}
	for line := range strings.Lines(t.mounts) {
		mount, source, _ := strings.Cut(line, " - ")
		fields := strings.Split(mount, " ")
		if len(fields) < 5 || !isHierarchy(source, controller) {
			continue
		}
		// A container may mount only a part of the hierarchy. A path with ".."
		// lies outside our cgroup namespace.
		root, point := unescape(fields[3]), unescape(fields[4])
		below, ok := strings.CutPrefix(own+"/", strings.TrimSuffix(root, "/")+"/")
		if ok && !strings.Contains("/"+below, "/../") {
			top, dir = path.Clean(point), path.Join(point, below) // a later mount may hide an earlier one
		}
	}
	if dir == "" {
		return "", "", errors.New("no cgroup2 file system that shows this process's cgroup is mounted")
	}
	return top, dir, nil
}

// isHierarchy reads the end of a line of mountinfo: the type, the device and the options.
func isHierarchy(source, controller string) bool {
	if controller == "" {
		return strings.HasPrefix(source, "cgroup2 ")
	}
	fields := strings.Fields(source)
	return len(fields) > 1 && fields[0] == "cgroup" && isListed(fields[len(fields)-1], controller)
}

func isListed(list, name string) bool { return slices.Contains(strings.Split(list, ","), name) }

// unescape undoes the octal escapes of mountinfo, such as \040 for a space.
func unescape(field string) string {
	var plain strings.Builder
	for i := 0; i < len(field); i++ {
		if field[i] == '\\' && i+3 < len(field) {
			if code, err := strconv.ParseUint(field[i+1:i+4], 8, 8); err == nil {
				plain.WriteByte(byte(code))
				i += 3
				continue
			}
		}
		plain.WriteByte(field[i])
	}
	return plain.String()
}
