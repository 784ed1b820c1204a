//go:build linux || freebsd

package killtree_test

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/shapes"
	"github.com/atfrun/atfrun/proclist"
)

func TestStoppedSupervisorEndsItsTreeWhenItsOwnerDies(t *testing.T) {
	if inside(t) {
		cmd := sh("echo $$; exec sleep 60")
		cmd.Stdout = os.Stdout
		child := must(newSupervisor(t, killtree.Auto).Start(cmd))(t)
		stop(t, supervisorOf(t, child))
		check(t, unix.Kill(os.Getpid(), unix.SIGKILL))
	}
	needsSupervisor(t)
	owner := again(t)
	started := pipeFrom(t, owner)
	check(t, owner.Start())
	line := must(started().ReadString('\n'))(t)
	_ = owner.Wait()
	sleeper, err := proclist.Find(must(strconv.Atoi(strings.TrimSpace(line)))(t))
	if err == nil && !kernel.Poll(time.Now().Add(patience), func() bool { return kernel.Exited(sleeper.ID) }) {
		t.Error("the tree outlived its owner")
		_ = unix.Kill(sleeper.Parent, unix.SIGCONT)
	}
}

func TestAdoptingOwnerEndsAnyTreeOfADeadSupervisor(t *testing.T) {
	if !inside(t) {
		passes(t, again(t))
		return
	}
	endsStealth := func() bool {
		supervisor := newSupervisor(t, killtree.Reaper)
		child, witness := growIn(t, supervisor, shapes.Spec{Shape: "daemon-no-env", Size: 4})
		check(t, unix.Kill(supervisorOf(t, child), unix.SIGKILL))
		<-child.Done()
		_, _ = supervisor.Kill()
		return must(witness.Survivors())(t) == 0
	}
	if endsStealth() {
		t.Fatal("it was ended without adoption, so this proves nothing")
	}
	killtree.AdoptOrphans()
	_, neighbour := growIn(t, newSupervisor(t, killtree.Reaper), shapes.Spec{Shape: "daemon-no-env", Size: 4})
	if !endsStealth() {
		t.Error("the daemon outlived its supervisor")
	}
	if left := must(neighbour.Survivors())(t); left != 4 {
		t.Errorf("%d of the other slot's 4 processes are left", left)
	}
}
