//go:build unix

package bench

import (
	"slices"
	"testing"
	"time"
)

func shellKiller(script string, args ...string) []string {
	return append([]string{"sh", "-c", script, "sh"}, args...)
}

// A member that is stopped just after its fork has not yet arranged to be woken by the
// witness. The killer makes that certain, with a shell that holds the witness's pipe.
func TestAStoppedProcessThatTheWitnessCannotWakeDoesNotEndTheRun(t *testing.T) {
	const script = `for word; do [ -p "$word/pipe" ] && exec 9>"$word/pipe"; done
		sh -c 'kill -s STOP $$' & : >&9 && exec "$@" 9>&-`
	_, got := scoreKillers(t, Options{Killers: [][]string{shellKiller(script, "{command}")}, Shapes: []string{"wide"}})
	if !slices.Equal(got, []int{2}) {
		t.Errorf("survivors %v, want 2", got)
	}
}

func TestWhatAKillerLeavesIsEnded(t *testing.T) {
	dir := t.TempDir()
	const script = `"$@" &`
	scoreKillers(t, Options{Killers: [][]string{shellKiller(script, fixtureKiller("stuck", "{pid}", dir)...)}, Shapes: []string{"wide"}})
	if left := leftovers(t, dir); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func TestAWrappersOutputIsNotStored(t *testing.T) {
	const script = `ulimit -f 8; dd if=/dev/zero bs=65536 count=16 && exec "$@"`
	_, got := scoreKillers(t, Options{Killers: [][]string{shellKiller(script, "{command}")}, Shapes: []string{"wide"}, KillerLimit: time.Minute})
	if !slices.Equal(got, []int{2}) {
		t.Errorf("survivors %v, want 2", got)
	}
}
