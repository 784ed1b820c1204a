package evidence

import (
	"errors"
	"io/fs"
	"slices"
	"testing"
)

const seeds = 100

func inEachGeneration(t *testing.T, test func(t *testing.T, g generation)) {
	for _, g := range generations {
		t.Run(g.name, func(t *testing.T) { test(t, g) })
	}
}

// busyWorld has strangers that are older than any tree.
func busyWorld(g generation, seed uint64) *world {
	w := newWorld(g, seed)
	for range 60 {
		w.step()
	}
	return w
}

// Each story ends with an orphan that has left its session and dropped its environment.
func TestWhatEachGenerationRemembers(t *testing.T) {
	for _, story := range []struct {
		name    string
		tell    func(w *world, look func()) (daemon *process)
		foundIn []generation
	}{
		{"a child of the root", func(w *world, _ func()) *process {
			daemon := w.fork(w.root)
			w.exec(daemon)
			return daemon
		}, generations},
		{"a child that execs as an orphan", func(w *world, _ func()) *process {
			daemon := w.fork(w.root)
			w.exit(w.root)
			w.exec(daemon)
			return daemon
		}, []generation{macOS12, macOS15}},
		{"the same, seen before its exec", func(w *world, look func()) *process {
			daemon := w.fork(w.root)
			w.exit(w.root)
			look()
			w.exec(daemon)
			return daemon
		}, generations},
		{"the same, forked by a version that was never seen", func(w *world, _ func()) *process {
			w.exec(w.root)
			daemon := w.fork(w.root)
			w.exec(w.root)
			w.exit(w.root)
			w.exec(daemon)
			return daemon
		}, []generation{macOS12}},
		{"the same, forked by an earlier version that was seen", func(w *world, look func()) *process {
			w.exec(w.root)
			look()
			daemon := w.fork(w.root)
			w.exec(w.root)
			w.exit(w.root)
			w.exec(daemon)
			return daemon
		}, []generation{macOS12, macOS15}},
		{"a double fork whose middle was seen as a zombie", func(w *world, look func()) *process {
			middle := w.fork(w.root)
			daemon := w.fork(middle)
			w.exit(middle)
			look()
			w.vanish(middle)
			return daemon
		}, generations},
		{"a double fork whose middle was seen before it forked", func(w *world, look func()) *process {
			middle := w.fork(w.root)
			look()
			daemon := w.fork(middle)
			w.vanish(middle)
			return daemon
		}, generations},
		{"a double fork that was not seen", func(w *world, _ func()) *process {
			middle := w.fork(w.root)
			daemon := w.fork(middle)
			w.vanish(middle)
			return daemon
		}, nil},
		{"a child of an orphan that only its environment gave away", func(w *world, _ func()) *process {
			middle := w.fork(w.root)
			marked := w.fork(middle)
			w.vanish(middle)
			return w.fork(marked)
		}, generations},
	} {
		t.Run(story.name, func(t *testing.T) {
			inEachGeneration(t, func(t *testing.T, g generation) {
				for m, want := range map[means]bool{{}: false, {pipes: true}: true, {lineage: true}: slices.Contains(story.foundIn, g)} {
					tree := newWorld(g, 0).newTree(m)
					daemon := tree.hide(story.tell(tree.world, func() {
						if m.lineage {
							tree.Lineage.Follow()
						}
					}))
					tree.exit(tree.root)
					if got := slices.Contains(tree.find(), daemon); got != want {
						t.Errorf("with %+v it is found: %v", m, got)
					}
				}
			})
		})
	}
}

// grow runs a tree for a while. The lineage looks after a fork or an exec of a process
// that it watches, and after an older process has gone, but only one time in so many.
func grow(g generation, seed uint64, m means, oneLookIn int) *tree {
	tree := busyWorld(g, seed).newTree(m)
	for range 3 { // or most would die young
		tree.fork(tree.root)
	}
	if m.lineage {
		tree.Lineage.Follow()
	}
	for step := range 120 {
		before := len(tree.all())
		if tree.step(); m.lineage && (tree.cued || len(tree.all()) < before) && step%oneLookIn == 0 {
			tree.cued = false
			tree.Lineage.Follow()
		}
	}
	return tree
}

func TestRandomTreesAreLostOnlyByWeakerEvidence(t *testing.T) {
	inEachGeneration(t, func(t *testing.T, g generation) {
		losses := func(m means, oneLookIn int) (lost int) {
			for seed := range uint64(seeds) {
				tree := grow(g, seed, m, oneLookIn)
				tree.kill()
				left := tree.liveMembers()
				if len(left) > 0 {
					lost++
				}
				if m.pipes && slices.ContainsFunc(left, func(p *process) bool { return tree.holdsPipe(p) && !p.otherUser }) {
					t.Errorf("seed %d: a holder of the pipe was left", seed)
				}
				if got, want := tree.Pipes.Held(), slices.ContainsFunc(left, tree.holdsPipe); got != want {
					t.Errorf("seed %d, with %+v: an escape is told: %v; a holder is left: %v", seed, m, got, want)
				}
			}
			return lost
		}
		const late = 30
		neither, pipes, lateLineage := losses(means{}, 1), losses(means{pipes: true}, 1), losses(means{lineage: true}, late)
		both, prompt := losses(means{true, true}, late), losses(means{lineage: true}, 1)
		t.Logf("of %d trees, sessions and environment lose %d; with the pipe %d; with a late lineage %d; with both %d; with a prompt lineage %d",
			seeds, neither, pipes, lateLineage, both, prompt)
		if prompt > 0 || both == 0 || both >= min(pipes, lateLineage) || max(pipes, lateLineage) >= neither {
			t.Error("want fewer losses with each kind of evidence, and none only with a prompt lineage")
		}
	})
}

func TestNoStrangerIsTaken(t *testing.T) {
	inEachGeneration(t, func(t *testing.T, g generation) {
		// The controls count the strangers that a careless search would have taken.
		var byPID, byLaunchd, byHandle, members int
		for seed := range uint64(seeds) {
			tree := busyWorld(g, seed).newTree(means{true, true})
			tree.restless = true
			pids, parents := map[int]bool{}, map[uint64]bool{}
			for round := range 12 {
				if round%4 == 3 {
					tree.startRoot()
				}
				tree.Lineage.Follow()
				for _, p := range tree.find() {
					if !p.member {
						t.Fatalf("seed %d: took the stranger %+v", seed, *p)
					}
					members, pids[p.pid], parents[p.parentUnique] = members+1, true, true
				}
				for _, p := range slices.DeleteFunc(tree.all(), func(p *process) bool { return p.member || p == tree.supervisor }) {
					ends, _ := ProcInfo(tree.procInfo).PipesOf(p.pid)
					byPID += count(pids[p.pid])
					byLaunchd += count(p.parentUnique == tree.launchd.unique && parents[p.parentUnique])
					byHandle += count(slices.ContainsFunc(ends, func(e PipeEnd) bool { return e.Handle == tree.writers[0].handle }))
				}
			}
		}
		t.Logf("took %d members; strangers had a member's pid %d times, its parent launchd %d times, the pipe's handle %d times",
			members, byPID, byLaunchd, byHandle)
		if byPID == 0 || byHandle == 0 || byLaunchd == 0 && g.execRenamesParent {
			t.Error("the simulation no longer tempts the search")
		}
	})
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}

// Each trap is sprung after the processes were listed, just as the search asks about one.
func TestAnswerAboutALaterOwnerOfAPidProvesNothing(t *testing.T) {
	reuse := func(w *world, gone, parent *process) *process {
		w.vanish(gone)
		w.lastPID = gone.pid - 1
		return w.fork(parent)
	}
	for _, m := range []means{{lineage: true}, {pipes: true}} {
		tree := newWorld(macOS15, 0).newTree(m)
		leader := tree.hide(tree.fork(tree.launchd))
		follower := tree.fork(leader)
		listed := tree.snapshot()
		tree.hide(follower)
		if member := reuse(tree.world, leader, tree.root); member.pid != leader.pid {
			t.Fatal("the pid was not reused")
		}
		if got := tree.Among(listed).Members; len(got) != 1 {
			t.Errorf("with %+v, a member has got a stranger's pid: took %v", m, got)
		}
	}

	tree := newWorld(macOS15, 0).newTree(means{lineage: true})
	member := tree.fork(tree.root)
	listed := tree.snapshot()
	stranger := reuse(tree.world, member, tree.launchd)
	if tree.Among(listed); stranger.pid != member.pid || slices.Contains(tree.find(), stranger) {
		t.Error("a stranger that got a member's pid was taken")
	}
}

func TestHandleThatIsReusedDuringASearchIsNotOurs(t *testing.T) {
	tree := newWorld(macOS15, 0).newTree(means{pipes: true})
	stranger := tree.fork(tree.launchd)
	tree.exit(tree.root)
	_, writer := tree.pipe(stranger)
	if stranger.files[writer].handle != tree.writers[0].handle {
		t.Fatal("the handle was not reused")
	}
	if tree.Pipes.heldBy(stranger.pid) {
		t.Error("the stranger was taken")
	}
}

func TestOlderProcessIsNeverTakenForADescendant(t *testing.T) {
	w := newWorld(macOS13, 0)
	server := w.fork(w.launchd)
	tree := w.newTree(means{true, true})
	server.files[9] = tree.writers[0] // sent over a socket
	tree.writers[0].users++
	debugged := w.fork(w.launchd)
	debugged.parent = w.fork(w.root) // a younger debugger attaches
	w.exec(debugged)
	if found := tree.find(); slices.Contains(found, server) || slices.Contains(found, debugged) {
		t.Error("one was taken")
	}
}

func TestEscapeIsToldUntilTheLastHolderIsGone(t *testing.T) {
	tree := newWorld(macOS15, 0).newTree(means{true, true})
	middle := tree.fork(tree.root)
	daemon := tree.hide(tree.fork(middle))
	daemon.otherUser = true
	tree.vanish(middle)
	tree.startRoot() // a cleanup routine, whose own pipe does end
	tree.writers[0].peer.unread = 100_000
	if tree.kill(); daemon.zombie || !tree.Pipes.Held() {
		t.Fatalf("the daemon was killed: %v; an escape is told: %v", daemon.zombie, tree.Pipes.Held())
	}
	tree.writers[0].peer.unread = 100_000
	if tree.vanish(daemon); tree.Pipes.Held() || len(tree.supervisor.files) != 1 {
		t.Errorf("an escape is still told, or the supervisor keeps a pipe: %v", tree.supervisor.files)
	}
}

func TestNextTreeIsNotBlamedForTheLast(t *testing.T) {
	tree := newWorld(macOS15, 0).newTree(means{true, true})
	daemon := tree.hide(tree.fork(tree.root))
	if !slices.Contains(tree.find(), daemon) {
		t.Fatal("the first tree does not have it")
	}
	tree.exit(tree.root)
	tree.Pipes.Reset()
	tree.Lineage.Reset()
	tree.Roots = nil
	tree.FirstStart = tree.startRoot().unique
	child := tree.fork(daemon)
	if tree.kill(); daemon.zombie || child.zombie || tree.Pipes.Held() {
		t.Error("the second tree has it")
	}
}

func TestProcessWhoseIDsAreWithheldIsToldOf(t *testing.T) {
	tree := newWorld(macOS15, 0).newTree(means{lineage: true})
	daemon := tree.hide(tree.fork(tree.root))
	tree.Lineage.info = func(call, pid, flavor, arg int, buffer []byte) (int, error) {
		if pid == daemon.pid || pid == tree.launchd.pid {
			return 0, fs.ErrPermission
		}
		return tree.procInfo(call, pid, flavor, arg, buffer)
	}
	if got := tree.Among(tree.snapshot()).Unreadable; len(got) != 1 || got[0].PID != daemon.pid || !errors.Is(got[0].Cause, fs.ErrPermission) {
		t.Errorf("got %v", got)
	}
}

func TestLineageThatCannotReadEvenItsRootTellsOfThat(t *testing.T) {
	tree := newWorld(macOS15, 0).newTree(means{lineage: true})
	daemon := tree.hide(tree.fork(tree.root))
	tree.Lineage.Reset()
	tree.Lineage.info = func(int, int, int, int, []byte) (int, error) { return 0, fs.ErrPermission }
	if got := tree.Among(tree.snapshot()).Unreadable; len(got) != 1 || got[0].PID != daemon.pid {
		t.Errorf("got %v", got)
	}
}

func TestLineageOfATreeThatForksWithoutEndStaysSmall(t *testing.T) {
	tree := newWorld(macOS15, 0).newTree(means{lineage: true})
	hopper := tree.fork(tree.root)
	for range 5 * forgetAfter {
		tree.Lineage.Follow()
		successor := tree.hide(tree.fork(hopper))
		tree.vanish(hopper)
		hopper = successor
	}
	if !slices.Contains(tree.find(), hopper) {
		t.Error("the hopper was lost")
	}
	if members, versions := len(tree.Lineage.members), len(tree.Lineage.versions); max(members, versions) > 2*forgetAfter {
		t.Errorf("it remembers %d members and %d versions", members, versions)
	}
}
