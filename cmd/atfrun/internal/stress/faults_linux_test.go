//go:build soak

package stress

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/internal/threads"
	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestFullDiskUnderTheWorkDirectories(t *testing.T) {
	testenv.Root(t)
	r := newRig(t, nil)
	r.declare(300, "fail.0", "filler.0", "hang.daemon.0", "pass.0")
	// A case that fills the disk harms only itself.
	cmd := under(`mount -t tmpfs -o size=1m none "$TMPDIR"`, r.test("-x", "t:hang.*"))
	cmd.SysProcAttr.Unshareflags = unix.CLONE_NEWNS
	r.exits(1, cmd)
	r.wantClearMessage("it filled the disk of the work directories")
	if run := r.report(); len(run.Cases) != 3 || run.Cases[1].Verdict != "broken" || run.Cases[2].Verdict != "passed" {
		r.Errorf("got %+v", run)
	}
	for inodes := 2; inodes < 12; inodes++ {
		cmd := under(fmt.Sprintf(`mount -t tmpfs -o nr_inodes=%d none "$TMPDIR"`, inodes), r.test("-j", "4", "--deadline", "2s"))
		cmd.SysProcAttr.Unshareflags = unix.CLONE_NEWNS
		if _ = cmd.Run(); cmd.ProcessState.ExitCode() != 1 {
			r.wantClearMessage("no space left on device")
		}
		r.wantNothingLeft()
	}
}

func TestFullDiskUnderTheJournal(t *testing.T) {
	testenv.Root(t)
	r := newRig(t, nil)
	r.declare(300, "fail.0", "hang.daemon.0", "loud.0", "loud.1", "loud.2", "pass.0")
	cmd := r.test("-j", "2")
	// The run is copied out of the small disk, which goes with its namespace.
	cmd = under(fmt.Sprintf(`mkdir %[1]s; mount -t tmpfs -o size=300k none %[1]s; "$@" || status=$?
		cp -r %[1]s kept; umount %[1]s; mv -T kept %[1]s; exit $status`, r.stored()), cmd)
	cmd.SysProcAttr.Unshareflags = unix.CLONE_NEWNS
	r.exits(2, cmd)
	r.wantClearMessage("no space left on device")
	r.wantNothingLeft()
	if run := r.report(); run.Complete || len(run.Cases) == 0 || run.Cases[0].name() != "fail.0" {
		r.Errorf("got %+v", run)
	}
}

func TestCaseThatUsesUpTheProcesses(t *testing.T) {
	r := newGuestRig(t)
	r.declare(0, "fail.0", "hog.0", "hog.1", "pass.0")
	for limit := 100; limit < 110; limit++ {
		r.exits(1, under(fmt.Sprintf("prlimit --pid $$ --nproc=%d", limit), r.test()))
		r.wantClearMessage("Cannot fork")
		r.wantNothingLeft()
		if run := r.report(); !run.Complete || len(run.Cases[1].Leaks) < 20 || run.Cases[3].Verdict != "passed" {
			r.Errorf("got %+v", run)
		}
	}
}

func TestTooFewProcessesForTheJobs(t *testing.T) {
	r := newGuestRig(t)
	r.declare(300, slices.Concat([]string{"fail.0"}, casesOf("hang", shapes()...))...)
	for limit := 40; limit < 140; limit += 10 {
		cmd := under(fmt.Sprintf("prlimit --pid $$ --nproc=%d", limit), r.test("-j", "32", "--deadline", "3s"))
		if _ = cmd.Run(); cmd.ProcessState.ExitCode() != 1 {
			r.wantClearMessage("ulimit -u")
		}
		r.wantNothingLeft()
		// The run may reach its end, since a tree with no room to grow gives up.
		if cmd.ProcessState.ExitCode() != 1 || !r.report().Complete {
			r.wantShownResultsKept()
		}
	}
}

func TestExecWithNoRoomForItsSupervisor(t *testing.T) {
	testenv.Root(t)
	r := newRig(t, &syscall.Credential{Uid: guest + 2, Gid: guest}) // a user with no other processes
	enoughForAtfrun := len(r.bystanders) + threads.Needed(2, 4) + 1
	for limit := enoughForAtfrun; limit < enoughForAtfrun+4; limit++ {
		cmd := with(r.command(r.atfrun, "exec", "--", "true"), "GOMAXPROCS=2")
		printed, _ := under(fmt.Sprintf("prlimit --pid $$ --nproc=%d", limit), cmd).CombinedOutput()
		if code := cmd.ProcessState.ExitCode(); code != 125 || !strings.Contains(string(printed), "ulimit -u") {
			t.Errorf("under a limit of %d it exited with %d, want 125 and the remedy:\n%.300s", limit, code, printed)
		}
	}
}

func TestSoakWithShortages(t *testing.T) {
	for resource := range limits {
		t.Run(resource, func(t *testing.T) {
			asEachUser(t, func(r *rig) {
				names := slices.DeleteFunc(mix(*soakCases/20), func(name string) bool {
					return kindOf(name) == "hang" || kindOf(name) == "leak" // some of their trees are gluttons too
				})
				for i := range 3 {
					names = append(names, fmt.Sprintf("burst.%s.%d", resource, i))
				}
				r.declare(0, names...)
				// A case whose tree could not be grown waits for it until it is ended.
				r.exits(1, limits[resource](r, r.test("-j", "8", "--seed", "1", "--idle-timeout", "5")))
				r.wantNothingLeft()
				r.wantRightResults(len(names))
			})
		})
	}
}
