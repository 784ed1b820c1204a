package stress

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestAsPid1WithReadOnlyCgroups(t *testing.T) {
	testenv.Root(t)
	r := newRig(t, nil)
	names := append(casesOf("leak", "daemon-no-env", "hopper"), "parricide.daemon.0", "daemon.0")
	r.declare(0, names...)
	cmd := under(`mount -t proc proc /proc
		for point in $(awk '$3 == "cgroup2" { print $2 }' /proc/mounts); do mount -o remount,bind,ro "$point"; done`, r.test())
	cmd.SysProcAttr.Cloneflags, cmd.SysProcAttr.Unshareflags = unix.CLONE_NEWPID, unix.CLONE_NEWNS
	r.exits(1, cmd)
	r.wantNothingLeft()
	r.wantRightResults(len(names))
	if strategy := r.report().Cases[0].Strategy; strategy != "reaper" {
		r.Errorf("the strategy was %s", strategy)
	}
}
