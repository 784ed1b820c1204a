package kernel

import (
	"errors"
	"testing"
)

// The kernel would apply these to our own reaper. No subtree has this number, so
// the test harms nothing even if the guard is broken.
func TestProcessThatIsNoReaperNeitherKillsNorLists(t *testing.T) {
	const noSubtree = 1 << 30
	if err := KillDescendants(noSubtree); !errors.Is(err, errNotReaper) {
		t.Errorf("the kill gave %v", err)
	}
	if pids, err := OwnChildren(); !errors.Is(err, errNotReaper) {
		t.Errorf("the list gave %v, %v", pids, err)
	}
}
