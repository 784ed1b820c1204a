package killtree_test

import (
	"testing"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestCgroupIsReusedOnlyAfterATreeThatLeftNothing(t *testing.T) {
	supervisor := newSupervisor(t, killtree.Cgroup|killtree.Reaper)
	// ForEach script runs in the directory of its own cgroup, and prints its inode.
	// It refuses to run in the cgroup of its supervisor, which is not ours to change.
	run := func(script string) string {
		defer func() {
			must(supervisor.Leftovers())(t)
			must(supervisor.Kill())(t)
		}()
		return outputIn(t, supervisor, sh(`[ "$(grep ^0:: /proc/self/cgroup)" != "$(grep ^0:: /proc/$PPID/cgroup)" ] &&
			cd "$(awk '/ - cgroup2 / { print $5; exit }' /proc/self/mountinfo)" &&
			cd ".$(sed -n 's/^0:://p' /proc/self/cgroup)" && ls -di . && `+script))
	}
	if first, second := run(":"), run(":"); first != second {
		t.Fatalf("a clean tree's cgroup was not reused: %s, then %s", first, second)
	}
	for _, script := range []string{"mkdir nested", "{ sleep 60 >/dev/null & }"} {
		if used, next := run(script), run(":"); used == next {
			t.Errorf("after %q the next tree got the same cgroup", script)
		}
	}
}

// needsPIDNamespaces returns the path of unshare.
func needsPIDNamespaces(t *testing.T) string {
	t.Helper()
	testenv.Root(t)
	unshare := testenv.Peer(t, "unshare")
	if err := sh(`"$1" --pid true`, unshare).Run(); err != nil {
		t.Skipf("cannot make a PID namespace: %v", err)
	}
	return unshare
}

// The first process of a PID namespace has exited only once the others have been
// reaped, and one whose parent was outside it is the reaper's to reap.
func TestKillReapsWhileItWaitsForAFrozenTree(t *testing.T) {
	unshare := needsPIDNamespaces(t)
	tree := start(t, sh(`exec "$1" --pid sh -c 'sleep 60 & sleep 60 & wait'`, unshare), killtree.Reaper)
	eventually(t, "the tree has grown", func() bool { return len(must(tree.Processes())(t)) == 3 })
	must(tree.Leftovers())(t)
	if report := must(tree.Kill())(t); len(report.Killed) != 3 || report.Elapsed >= scope.KillTimeout {
		t.Errorf("got %+v, want three killed before the bound", report)
	}
}
