package shapes

import (
	"context"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/atfrun/atfrun/proclist"
)

func TestMain(m *testing.M) {
	Init()
	os.Exit(m.Run())
}

func testContext(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 40*time.Second)
	t.Cleanup(cancel)
	return ctx
}

// growTree grows a tree that is gone when the test ends.
func growTree(t *testing.T, s Spec) (*Witness, *exec.Cmd) {
	t.Helper()
	w, err := NewWitness(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	cmd, err := w.Command(context.WithoutCancel(t.Context()), s)
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := w.Close(); err != nil {
			t.Error(err)
			_ = cmd.Process.Kill() // or Wait might never return
		}
		_ = cmd.Wait() // many tests kill it
	})
	if err := w.Grown(testContext(t)); err != nil {
		t.Fatal(err)
	}
	return w, cmd
}

// openMember returns the process with that pid, and fails the test unless it is in
// w's tree. A pid that the tree reported may have been reused since, but only members
// have the witness's directory among their arguments.
func openMember(t *testing.T, w *Witness, pid int) *os.Process {
	t.Helper()
	// Opened before the check: on Linux and Windows the handle then stays with this process.
	p, err := os.FindProcess(pid)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Release() })
	found, err := proclist.Find(pid)
	if err != nil {
		t.Fatal(err)
	}
	if argv, err := found.Argv(); !slices.Contains(argv, w.dir) {
		t.Fatalf("process %d is not in the tree: its arguments are %q, %v", pid, argv, err)
	}
	return p
}

func wantSurvivors(t *testing.T, w *Witness, least, most int) {
	t.Helper()
	if n, err := w.Survivors(); err != nil || n < least || n > most {
		t.Errorf("Survivors() = %d, %v; want %d to %d", n, err, least, most)
	}
	if !w.Gone() {
		t.Error("the tree is not gone after Survivors")
	}
}

// eachForm runs a test on every shape, as bare forks and as Go processes.
func eachForm(t *testing.T, test func(*testing.T, Spec)) {
	for _, s := range append(All(), unlisted()...) {
		if s.Check() != nil {
			continue
		}
		spec := Spec{Shape: s.Name, Size: s.Fit(4)}
		t.Run(s.Name, func(t *testing.T) { test(t, spec) })
		if canFork && s.kernels == nil {
			spec.Portable = true
			t.Run(s.Name+"/portable", func(t *testing.T) { test(t, spec) })
		}
	}
}

func extras(s Spec) int {
	switch {
	case s.Shape != "storm":
		return 0
	case s.Portable || !canFork:
		// A goroutine tells the storm that the lifeline is cut. Until that has run
		// the storm starts more children, and each of them reports that it is alive.
		return math.MaxInt / 2
	}
	return stormChildren + 1
}

func TestEveryMemberReportsThatItIsAlive(t *testing.T) {
	eachForm(t, func(t *testing.T, s Spec) {
		w, cmd := growTree(t, s)
		if pids := w.PIDs(); len(pids) != s.Size || pids[0] != cmd.Process.Pid {
			t.Errorf("PIDs() = %v, want %d beginning with %d", pids, s.Size, cmd.Process.Pid)
		}
		if w.Gone() {
			t.Error("a living tree is said to be gone")
		}
		wantSurvivors(t, w, s.Size, s.Size+extras(s))
	})
}

func TestALeakingRootLeavesTheRest(t *testing.T) {
	eachForm(t, func(t *testing.T, s Spec) {
		s.Leak = true
		w, cmd := growTree(t, s)
		if err := cmd.Wait(); err != nil {
			t.Fatal(err)
		}
		wantSurvivors(t, w, s.Size-1, s.Size-1+extras(s))
	})
}

func TestTheKilledAreNotCounted(t *testing.T) {
	for _, killed := range []int{1, 3, 5} {
		w, _ := growTree(t, Spec{Shape: "bushy", Size: 5})
		for _, pid := range w.PIDs()[:killed] {
			if err := openMember(t, w, pid).Kill(); err != nil {
				t.Fatal(err)
			}
		}
		if killed == 5 {
			if _, err := w.WaitGone(testContext(t)); err != nil {
				t.Fatal(err)
			}
		}
		wantSurvivors(t, w, 5-killed, 5-killed)
	}
}

func TestReadyFileListsTheMembers(t *testing.T) {
	ready := filepath.Join(t.TempDir(), "prêt à tuer")
	growTree(t, Spec{Shape: "daemon", Size: 3, ReadyFile: ready})
	text, err := os.ReadFile(ready)
	if err != nil || len(strings.Fields(string(text))) != 3 {
		t.Errorf("ready file: %q, %v; want three pids", text, err)
	}
}

func TestAWitnessOfNothingCloses(t *testing.T) {
	dir := t.TempDir()
	w, err := NewWitness(dir)
	if err != nil {
		t.Fatal(err)
	}
	if w.Gone() {
		t.Error("a tree that is yet to start is said to be gone")
	}
	for range 2 {
		if err := w.Close(); err != nil {
			t.Error(err)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) != 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestLayoutsHaveTheirSize(t *testing.T) {
	for _, s := range append(All(), unlisted()...) {
		for _, asked := range []int{-1, 2, 3, 7, 100, 1 << 30} {
			size := s.Fit(asked)
			tree := s.layout(size)
			lasting := 0
			for queue := []position{{rootLayer, 1}}; len(queue) > 0; queue = queue[1:] {
				if tree[queue[0].layer].action != exitEarly {
					lasting++
				}
				for n := 0; ; n++ {
					child, ok := tree.child(queue[0], n)
					if !ok {
						break
					}
					queue = append(queue, child)
				}
			}
			if lasting != size || size > maxForked {
				t.Errorf("%s at size %d, fitted to %d, has %d members", s.Name, asked, size, lasting)
			}
		}
	}
}

func TestAnUnlistedShapeIsFoundOnlyByName(t *testing.T) {
	const name = "spawned-low-limits"
	if _, err := Find(name); err != nil {
		t.Error(err)
	}
	if slices.ContainsFunc(append(All(), Available()...), func(s Shape) bool { return s.Name == name }) {
		t.Errorf("%s is in the catalogue", name)
	}
}

// shortLife is a lifetime in which even a slow machine can grow a small tree.
func shortLife(t *testing.T) time.Duration {
	began := time.Now()
	growTree(t, Spec{Shape: "wide", Size: 3})
	return 3*time.Second + 3*time.Since(began)
}

func TestATreeEndsByItself(t *testing.T) {
	t.Parallel()
	w, cmd := growTree(t, Spec{Shape: "daemon", Size: 3, Lifetime: shortLife(t)})
	if _, err := w.WaitGone(testContext(t)); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}

func TestBadArgumentsAreRefused(t *testing.T) {
	good, err := Spec{Shape: "wide"}.Argv()
	if err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{nil, {"wide", "", "", ""}, {"wide", strings.Replace(good[3], "at=0/", "at=9/", 1), "", ""}} {
		if o, err := parseMemberArgs(args); err == nil {
			t.Errorf("parseMemberArgs(%q) = %+v, want an error", args, o)
		}
	}
	if _, err := (Spec{Shape: "round"}).Argv(); err == nil || !strings.Contains(err.Error(), "wide, deep") {
		t.Errorf("an unknown shape gave %v, want the known ones listed", err)
	}
}
