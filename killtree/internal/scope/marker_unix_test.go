//go:build unix

package scope

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
)

func TestMarkerNamesWhatItGoesWithout(t *testing.T) {
	const asOnMacOS = "reaper,track,"
	for _, c := range []struct {
		off          string
		noSupervisor error
		want         string
	}{
		{asOnMacOS, nil, ""},
		{asOnMacOS, errors.New("call Init"), "an inherited descriptor (call Init)"},
		{asOnMacOS + "descriptor", nil, "an inherited descriptor (it is turned off"},
		{asOnMacOS + "holders", nil, "holders of its descriptor (it is turned off"},
	} {
		t.Setenv(kernel.DisableVariable, c.off)
		if got := (Group | Marker).describeLacks(c.noSupervisor); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("without %s: got %q, want %q", c.off, got, c.want)
		}
	}
}

func TestDescriptorClearsTheCommandsOwn(t *testing.T) {
	streams := []int{7, 8, 9}
	for _, c := range []struct {
		fds   []int
		limit uint64
		want  int
	}{
		{streams, 1 << 63, 160},
		{streams, 256, 160},
		{streams, 64, 40},
		{[]int{0, 1, 2}, 12, 10},
		{[]int{7, 8, 300}, 1024, 303},
		{slices.Concat(streams, slices.Repeat([]int{-1}, 157), []int{160}), 256, 164}, // a nested run
		{slices.Concat(streams, slices.Repeat([]int{-1}, 197), []int{5, 6}), 1024, 207},
	} {
		if got := lowestDescriptor(c.fds, c.limit); got != c.want {
			t.Errorf("for %d descriptors under %d: got %d, want %d", len(c.fds), c.limit, got, c.want)
		}
	}
}
