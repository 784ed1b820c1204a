//go:build soak

package stress

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"
)

// soakAmong runs a tenth of the soak, with a meddler after every fifth case.
func (r *rig) soakAmong(meddlers []meddler, prepare func(*exec.Cmd) *exec.Cmd) {
	names := mix(*soakCases / 10)
	for i := range len(names) / 5 {
		names = append(names, fmt.Sprint(meddlers[i%len(meddlers)].kind, ".", i))
	}
	r.declare(3, names...)
	r.exits(1, r.startTest(prepare(r.test("-j", fmt.Sprint(*soakJobs), "--seed", "1", "--strategy", "reaper+cgroup"))))
	r.wantOnlyMeddlersBlamed(meddlers, len(names))
}

func TestSoakAmongMeddlers(t *testing.T) {
	asEachUser(t, func(r *rig) {
		r.addMeddlers()
		dir := r.newCgroup()
		r.soakAmong(slices.Concat(supervisorMeddlers, cgroupMeddlers), func(cmd *exec.Cmd) *exec.Cmd { return r.inCgroup(dir, cmd) })
		r.wantNoCgroupIn(dir)
	})
}

func TestSoakUnderHidepid(t *testing.T) {
	asEachUser(t, func(r *rig) {
		r.addMeddlers()
		dir := r.newCgroup()
		r.soakAmong(hidingMeddlers, func(cmd *exec.Cmd) *exec.Cmd { return r.inCgroup(dir, r.underHidepid("invisible", cmd)) })
		r.wantNoCgroupIn(dir)
	})
}
