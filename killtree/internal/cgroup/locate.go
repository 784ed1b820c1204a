package cgroup

import (
	"errors"
	"path"
	"strconv"
	"strings"
)

// locate returns the directory of the caller's cgroup, given the contents of
// /proc/self/cgroup and /proc/self/mountinfo.
func locate(membership, mounts string) (string, error) {
	var own string
	for line := range strings.Lines(membership) {
		if rest, ok := strings.CutPrefix(line, "0::"); ok {
			own = strings.TrimSuffix(rest, "\n")
		}
	}
	if own == "" {
		return "", errors.New("this process is in no cgroup of version 2")
	}
	dir := ""
	for line := range strings.Lines(mounts) {
		mount, source, _ := strings.Cut(line, " - ")
		fields := strings.Split(mount, " ")
		if len(fields) < 5 || !strings.HasPrefix(source, "cgroup2 ") {
			continue
		}
		// A container may mount only a part of the hierarchy. A path with ".."
		// lies outside our cgroup namespace.
		root, point := unescape(fields[3]), unescape(fields[4])
		below, ok := strings.CutPrefix(own+"/", strings.TrimSuffix(root, "/")+"/")
		if ok && !strings.Contains("/"+below, "/../") {
			dir = path.Join(point, below) // a later mount may hide an earlier one
		}
	}
	if dir == "" {
		return "", errors.New("no cgroup2 file system that shows this process's cgroup is mounted")
	}
	return dir, nil
}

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
