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

func TestChecksOnOurOwnProcess(t *testing.T) {
	inEachGeneration(t, func(t *testing.T, g generation) {
		for seed := range uint64(3) {
			w := newWorld(g, seed)
			var pipes [2][2]int
			for i := range pipes {
				pipes[i][0], pipes[i][1] = w.pipe(w.supervisor)
			}
			lineage := func(info ProcInfo) error { return info.CheckLineage(w.supervisor.pid, w.supervisor.parent.pid) }
			holders := func(info ProcInfo) error { return PipeLister(info.PipesOf).Check(w.supervisor.pid, pipes) }
			for _, call := range []struct {
				name           string
				number, flavor int
				check          func(ProcInfo) error
				isRecord       bool
			}{
				{"the list of pids", 1, 0, lineage, false},
				{"the record of ids", 2, 17, lineage, true},
				{"the list of descriptors", 2, 1, holders, false},
				{"the record of a pipe", 3, 6, holders, true},
			} {
				if err := call.check(w.procInfo); err != nil {
					t.Errorf("%s is sound: %v", call.name, err)
				}
				for name, fault := range faults {
					if call.check(w.faulty(call.number, call.flavor, fault)) == nil {
						t.Errorf("%s %s, and is trusted", call.name, name)
					}
				}
				for _, by := range []int{-16, -8, 8, 16} {
					if call.isRecord && call.check(w.faulty(call.number, call.flavor, shifted(by))) == nil {
						t.Errorf("%s has moved by %d bytes, and is trusted", call.name, by)
					}
				}
			}

			w.exec(w.supervisor.parent)
			if err := lineage(w.procInfo); err != nil {
				t.Errorf("after the parent's exec: %v", err)
			}
			w.vanish(w.supervisor.parent)
			if err := lineage(w.procInfo); err != nil {
				t.Errorf("as an orphan: %v", err)
			}
			w.exec(w.supervisor)
			if err := lineage(w.procInfo); err != nil {
				t.Errorf("as an orphan that has execed: %v", err)
			}
		}
	})
}

func TestReservedFieldThatIsNotAVersionIsNotTrusted(t *testing.T) {
	w := newWorld(macOS13, 0)
	w.supervisor.parentVersion = w.supervisor.version + 5
	if ProcInfo(w.procInfo).CheckLineage(w.supervisor.pid, w.supervisor.parent.pid) == nil {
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
