package proclist

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func pids(all []Process) []int {
	var found []int
	for _, p := range all {
		found = append(found, p.PID)
	}
	return found
}

func proc(pid, parent int, start uint64) Process {
	return Process{ID: ID{PID: pid, Start: start}, Parent: parent}
}

func TestDescendants(t *testing.T) {
	root := proc(10, 1, 100)
	for name, c := range map[string]struct {
		all  []Process
		want []int
	}{
		"parents first":       {[]Process{proc(3, 20, 102), proc(20, 10, 101), root, proc(30, 10, 100), proc(40, 1, 105)}, []int{20, 30, 3}},
		"an older child":      {[]Process{root, proc(20, 10, 99), proc(21, 20, 101)}, nil},
		"an unknown start":    {[]Process{root, proc(20, 10, 0), proc(21, 20, 101)}, []int{20, 21}},
		"the pid was reused":  {[]Process{proc(10, 1, 200), proc(20, 10, 201)}, nil},
		"the root is missing": {[]Process{proc(20, 10, 201)}, nil},
		"a loop":              {[]Process{proc(10, 21, 100), proc(20, 10, 100), proc(21, 20, 100)}, []int{20, 21}},
		"its own parent":      {[]Process{proc(10, 10, 100)}, nil},
		"listed twice":        {[]Process{root, proc(20, 10, 101), proc(20, 10, 101)}, []int{20}},
	} {
		if got := pids(newTable(c.all).Descendants(root)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestDescendantsOfAVeryDeepChain(t *testing.T) {
	const depth = 100_000
	all := make([]Process, depth)
	for i := range all {
		all[i] = proc(i+1, i, 1)
	}
	if got := newTable(all).Descendants(all[0]); len(got) != depth-1 {
		t.Errorf("got %d", len(got))
	}
}

func TestDescendantsAreThoseWhoseLinksLeadToTheRoot(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		all := make([]Process, 1+random.IntN(12))
		for i := range all {
			all[i] = proc(i+1, 1+random.IntN(len(all)), 1+random.Uint64N(2))
		}
		var want []int
		for _, p := range all[1:] {
			at := p
			for range all {
				if parent := all[at.Parent-1]; at.PID != 1 && parent.Start <= at.Start {
					at = parent
				}
			}
			if at.PID == 1 {
				want = append(want, p.PID)
			}
		}
		got := pids(newTable(slices.Clone(all)).Descendants(all[0]))
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Fatalf("in %+v: got %v, want %v", all, got, want)
		}
	}
}
