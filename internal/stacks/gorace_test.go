package stacks

import "testing"

func TestOfSeveralChainsOfCallsOnlyTheSharedPartIsTrusted(t *testing.T) {
	// 80 is the outer end, and the chains part at 56.
	slots := returnSlots{80: {outer: 88}, 56: {outer: 80}, 40: {outer: 56}, 32: {outer: 56}, 8: {outer: 40}}
	for _, c := range []struct {
		addresses []uint64
		want      uint64
	}{
		{[]uint64{8}, 8},
		{[]uint64{8, 40}, 40},
		{[]uint64{8, 32}, 56},
		{[]uint64{32, 40, 8}, 56},
		{[]uint64{80, 8}, 80},
	} {
		if got := slots.innermostShared(c.addresses); got != c.want {
			t.Errorf("%v meet at %d, want %d", c.addresses, got, c.want)
		}
	}
}
