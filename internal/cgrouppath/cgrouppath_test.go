package cgrouppath

import (
	"path"
	"strings"
	"testing"
)

const (
	pureMount   = "35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate\n"
	legacyMount = "36 24 0:31 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu\n"
)

func TestLocate(t *testing.T) {
	for name, c := range map[string]struct{ membership, mounts, want string }{
		"pure":            {"0::/user.slice/a.scope\n", pureMount, "/sys/fs/cgroup/user.slice/a.scope"},
		"hybrid":          {"1:cpu:/x\n0::/\n", legacyMount + "37 24 0:32 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n", "/sys/fs/cgroup/unified"},
		"part mounted":    {"0::/docker/abc/sub\n", "1 2 0:30 /docker/abc /cg rw - cgroup2 none rw\n", "/cg/sub"},
		"space":           {"0::/a b\n", `1 2 0:30 / /my\040cgroups rw - cgroup2 none rw` + "\n", "/my cgroups/a b"},
		"other part":      {"0::/docker/abcd\n", "1 2 0:30 /docker/abc /cg rw - cgroup2 none rw\n", ""},
		"other namespace": {"0::/../sibling\n", pureMount, ""},
		"version 1 only":  {"1:cpu:/\n", legacyMount, ""},
		"not mounted":     {"0::/\n", legacyMount, ""},
	} {
		if got, err := (Table{c.membership, c.mounts}).Unified(); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestLineage(t *testing.T) {
	for name, c := range map[string]struct{ membership, mounts, want string }{
		"pure":         {"0::/a/b\n", pureMount, "/sys/fs/cgroup/a/b /sys/fs/cgroup/a /sys/fs/cgroup"},
		"hybrid":       {"2:cpuset:/y\n1:cpu,cpuacct:/x\n0::/z\n", legacyMount + pureMount, "/sys/fs/cgroup/cpu/x /sys/fs/cgroup/cpu"},
		"part mounted": {"1:cpu:/docker/abc\n", "1 2 0:30 /docker/abc /cg rw - cgroup none rw,cpu\n", "/cg"},
		"not mounted":  {"1:cpu:/\n", "1 2 0:30 / /cg rw - cgroup none rw,cpuset\n", ""},
	} {
		if got := strings.Join(Table{c.membership, c.mounts}.Lineage("cpu"), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func FuzzLocate(f *testing.F) {
	f.Add("0::/a/b\n")
	f.Add("0::/../a\n")
	f.Fuzz(func(t *testing.T, membership string) {
		dir, err := Table{membership, pureMount}.Unified()
		if err == nil && (!strings.HasPrefix(dir+"/", "/sys/fs/cgroup/") || dir != path.Clean(dir)) {
			t.Errorf("%q leads to %q, outside the mount", membership, dir)
		}
		_ = Table{"1:cpu:/a\n0::/\n", membership}.Lineage("cpu")
	})
}
