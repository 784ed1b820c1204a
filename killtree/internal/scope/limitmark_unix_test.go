//go:build unix

package scope

import (
	"math"
	"math/rand/v2"
	"testing"
)

const unlimited = math.MaxInt64

func mustMark(t *testing.T, inherited uint64, pid int) limitMark {
	t.Helper()
	mark, ok := newLimitMark(inherited, pid, NewTag())
	if !ok || mark.value >= inherited || mark.value < lowestMark {
		t.Fatalf("pid %d under %#x has the mark %#x (%v)", pid, inherited, mark.value, ok)
	}
	return mark
}

func TestLimitMarkCoversItsDescendantsAndNobodyElse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		var outer []limitMark
		inherited := uint64(unlimited)
		for range 3 {
			pid := 2 + random.IntN(99_997)
			mark, neighbour := mustMark(t, inherited, pid), mustMark(t, inherited, pid^1<<random.IntN(4))
			for _, stranger := range []uint64{inherited, neighbour.value, unlimited, 0, 64 << 20, mark.value / 2} {
				if mark.covers(stranger) {
					t.Fatalf("%#x covers %#x", mark.value, stranger)
				}
			}
			outer = append(outer, mark)
			for _, above := range outer {
				if !above.covers(mark.value) {
					t.Fatalf("%#x does not cover %#x", above.value, mark.value)
				}
			}
			inherited = mark.value
		}
		if mark, ok := newLimitMark(inherited, 5, "tag"); ok {
			t.Fatalf("a fourth level has the mark %#x", mark.value)
		}
	}
}

func TestLimitMarkLeavesARealLimitAlone(t *testing.T) {
	for _, limit := range []uint64{0, 16 << 20, 1 << 40} {
		if mark, ok := newLimitMark(limit, 5, "tag"); ok {
			t.Errorf("%d became %#x", limit, mark.value)
		}
	}
}

func TestLimitMarkDiffersFromThatOfAPidsEarlierOwner(t *testing.T) {
	earlier, _ := newLimitMark(unlimited, 5, "first")
	if later, _ := newLimitMark(unlimited, 5, "second"); later.covers(earlier.value) {
		t.Errorf("%#x covers %#x", later.value, earlier.value)
	}
}
