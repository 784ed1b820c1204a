package cgroup

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// transientUnitFile returns where systemd keeps the settings that systemd-run gave
// to the unit whose cgroup is dir. It returns "" if dir is not a unit's own cgroup,
// or if the unit belongs to the manager of another user than uid.
func transientUnitFile(dir string, uid int) string {
	// systemd puts "_" before a name that could be taken for a control file.
	unit := strings.TrimPrefix(path.Base(dir), "_")
	if kind := path.Ext(unit); kind != ".scope" && kind != ".service" {
		return ""
	}
	// Only slices lie between a manager and its units.
	above := slices.DeleteFunc(strings.Split(path.Dir(dir), "/"), func(name string) bool {
		return path.Ext(name) != ".scope" && path.Ext(name) != ".service"
	})
	switch user := strconv.Itoa(uid); {
	case len(above) == 0:
		return "/run/systemd/transient/" + unit
	case len(above) == 1 && above[0] == "user@"+user+".service":
		return "/run/user/" + user + "/systemd/transient/" + unit
	}
	return ""
}

// saysDelegate reports whether a unit file that systemd wrote turns delegation on.
func saysDelegate(unitFile string) (delegate bool) {
	for line := range strings.Lines(unitFile) {
		if value, ok := strings.CutPrefix(line, "Delegate="); ok {
			delegate = strings.TrimSpace(value) == "yes"
		}
	}
	return delegate
}
