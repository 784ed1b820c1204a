package evidence

import (
	"io/fs"
	"testing"
)

// A fault changes the kernel's answer, as another release of macOS might.
type fault func(answer []byte) (filled int, err error)

func (w *world) faulty(call, flavor int, change fault) ProcInfo {
	return func(c, pid, f, arg int, buffer []byte) (int, error) {
		filled, err := w.procInfo(c, pid, f, arg, buffer)
		if err != nil || c != call || f != flavor {
			return filled, err
		}
		return change(buffer[:filled])
	}
}

var faults = map[string]fault{
	"is refused":      func([]byte) (int, error) { return 0, fs.ErrPermission },
	"is empty":        func([]byte) (int, error) { return 0, nil },
	"has a byte less": func(answer []byte) (int, error) { return len(answer) - 1, nil },
	"is zeros":        func(answer []byte) (int, error) { clear(answer); return len(answer), nil },
	"is ones": func(answer []byte) (int, error) {
		for i := range answer {
			answer[i] = 0xff
		}
		return len(answer), nil
	},
}

func shifted(by int) fault {
	return func(answer []byte) (int, error) {
		copy(answer[max(by, 0):], answer[max(-by, 0):])
		return len(answer), nil
	}
}

func (w *world) checkLineage(info ProcInfo) error {
	return info.CheckLineage(w.supervisor.pid, w.supervisor.parent.pid)
}

func (w *world) checkHolders(info ProcInfo) error {
	var pipes [2][2]int
	for i := range pipes {
		pipes[i][0], pipes[i][1] = w.pipe(w.supervisor)
	}
	return PipeLister(info.PipesOf).Check(w.supervisor.pid, pipes)
}

func TestChecksOnOurOwnProcessRefuseAFaultyCall(t *testing.T) {
	inEachGeneration(t, func(t *testing.T, g generation) {
		w := newWorld(g, 0)
		for _, call := range []struct {
			name           string
			number, flavor int
			check          func(ProcInfo) error
			shifts         []int
		}{
			{"the list of pids", 1, 0, w.checkLineage, nil},
			{"the record of ids", 2, 17, w.checkLineage, []int{-16, -8, 8, 16}},
			{"the list of descriptors", 2, 1, w.checkHolders, nil},
			{"the record of a pipe", 3, 6, w.checkHolders, []int{-16, -8, 8, 16}},
		} {
			if err := call.check(w.procInfo); err != nil {
				t.Errorf("%s is sound: %v", call.name, err)
			}
			for name, fault := range faults {
				if call.check(w.faulty(call.number, call.flavor, fault)) == nil {
					t.Errorf("%s %s, and is trusted", call.name, name)
				}
			}
			for _, by := range call.shifts {
				if call.check(w.faulty(call.number, call.flavor, shifted(by))) == nil {
					t.Errorf("%s has moved by %d bytes, and is trusted", call.name, by)
				}
			}
		}
	})
}

func TestCheckOfOurOwnIDsAllowsForWhatBecameOfTheParent(t *testing.T) {
	inEachGeneration(t, func(t *testing.T, g generation) {
		for _, step := range []uint32{0, 1 << 31} {
			w := newWorld(g, 0)
			w.lastVersion = step - 2 // our own version lies across the step from our parent's
			w.supervisor = w.fork(w.fork(w.launchd))
			w.exec(w.supervisor)
			for i, event := range []func(){
				func() {},
				func() { w.exec(w.supervisor.parent) },
				func() { w.vanish(w.supervisor.parent) },
				func() { w.exec(w.supervisor) },
			} {
				event()
				if err := w.checkLineage(w.procInfo); err != nil {
					t.Errorf("after event %d: %v", i, err)
				}
			}
		}
	})
}

func TestReservedFieldThatIsNotAVersionIsNotTrusted(t *testing.T) {
	w := newWorld(macOS13, 0)
	w.supervisor.parentVersion = w.supervisor.version + 5
	if w.checkLineage(w.procInfo) == nil {
		t.Error("it is trusted")
	}
}

func TestPipeBehindThousandsOfDescriptorsIsFound(t *testing.T) {
	tree := newWorld(macOS15, 0).newTree(means{pipes: true})
	for fd, e := range tree.root.files {
		if e != nil {
			delete(tree.root.files, fd)
		}
	}
	for fd := range 3000 {
		tree.root.files[fd] = nil
	}
	if tree.root.files[3000] = tree.writers[0]; !tree.Pipes.heldBy(tree.root.pid) {
		t.Error("it is not found")
	}
}

func FuzzProcInfo(f *testing.F) {
	f.Add([]byte{3, 0, 0, 0, 6, 0, 0, 0}, 8)
	f.Add(make([]byte, idsSize), idsSize)
	f.Add([]byte{}, -8)
	f.Fuzz(func(t *testing.T, answer []byte, filled int) {
		info := ProcInfo(func(_, _, _, _ int, buffer []byte) (int, error) {
			copy(buffer, answer)
			return filled % 4096, nil
		})
		pids, _ := info.pids()
		for _, pid := range pids {
			if pid <= 0 {
				t.Errorf("listed pid %d", pid)
			}
		}
		// The kernel says the same of every process and every pipe.
		if info.CheckLineage(2, 1) == nil || PipeLister(info.PipesOf).Check(2, [2][2]int{{3, 4}, {5, 6}}) == nil {
			t.Error("it is trusted")
		}
	})
}
