package killtree_test

import (
	"os"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/killtree"
)

// idleCgroup runs a command, and returns the directory of the cgroup that it had.
// It refuses the cgroup of the supervisor, which is not ours to change.
func idleCgroup(t *testing.T, supervisor *killtree.Supervisor) (dir string, report killtree.Report) {
	t.Helper()
	dir = outputIn(t, supervisor, sh(`[ "$(grep ^0:: /proc/self/cgroup)" != "$(grep ^0:: /proc/$PPID/cgroup)" ] &&
		echo "$(awk '/ - cgroup2 / { print $5; exit }' /proc/self/mountinfo)$(sed -n 's/^0:://p' /proc/self/cgroup)"`))
	must(supervisor.Leftovers())(t)
	return strings.TrimSpace(dir), must(supervisor.Kill())(t)
}

func TestIdleCgroupThatWasTamperedWithHarmsNoCommand(t *testing.T) {
	supervisor := newSupervisor(t, killtree.Cgroup|killtree.Reaper)
	for _, c := range []struct {
		tamper func(dir string) error
		told   string
	}{
		{os.Remove, "was removed while it was idle"},
		{func(dir string) error { return os.WriteFile(dir+"/cgroup.freeze", []byte("1"), 0) }, "was frozen while it was idle"},
		// The kernel then starts nothing in it, unless the user is root.
		{func(dir string) error { return os.Chmod(dir+"/cgroup.procs", 0) }, ""},
	} {
		dir, report := idleCgroup(t, supervisor)
		if len(report.Warnings) > 0 {
			t.Errorf("before the tampering: %q", report.Warnings)
		}
		check(t, c.tamper(dir))
		if _, report := idleCgroup(t, supervisor); c.told != "" && !warnsOf(report, c.told) {
			t.Errorf("got %q, want %q", report.Warnings, c.told)
		}
	}
}

func TestCgroupThatIsRemovedAtAnyMomentHarmsNoCommand(t *testing.T) {
	supervisor := newSupervisor(t, killtree.Cgroup|killtree.Reaper)
	dir, _ := idleCgroup(t, supervisor)
	for range 200 {
		tried := make(chan struct{})
		go func() {
			defer close(tried)
			for range 3 {
				_ = os.Remove(dir) // it fails once the command is inside
			}
		}()
		outputIn(t, supervisor, sh(":"))
		<-tried
		must(supervisor.Kill())(t)
	}
}
