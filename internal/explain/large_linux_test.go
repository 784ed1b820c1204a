package explain

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/testdata/testenv"
)

// hangLarge runs a script that hangs, and returns what was printed and the tree in the JSON.
// The script prints as its tree grows, or a busy machine could make it seem idle.
func (r *rig) hangLarge(script string) (string, model.Census) {
	r.Helper()
	if _, err := os.Stat("/proc/self/wchan"); err != nil {
		r.Skip("this kernel does not tell where a process waits")
	}
	printed := r.hang("exec", "--no-stacks", "--json", "json", "--", "/bin/sh", "-c", script)
	text, err := os.ReadFile(r.path("json"))
	r.check(err)
	var document struct{ Cuts []model.Hang }
	if r.check(json.Unmarshal(text, &document)); len(document.Cuts) != 1 {
		r.Fatalf("no hang in %s", text)
	}
	return printed, document.Cuts[0].Tree
}

func TestTheOddOneOfALargeTreeIsShown(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	// The odd one has the name of the others, and comes after the last that a census has room for.
	printed, tree := r.hangLarge(`mkfifo fifo; ln -s "$(command -v cat)" sleep
		for i in $(seq 1010); do printf .; sleep 90 & done; ./sleep fifo & wait`)
	r.want(printed, "killed 1012 processes:")
	r.want(printed, "./sleep fifo")
	r.want(printed, "and 1007 more: 1007 × sleep")
	if n := strings.Count(printed, " sleep 90  ("); n != 3 {
		t.Errorf("%d sleepers are drawn in full, want 3:\n%s", n, printed)
	}
	described := 0
	for _, p := range tree.Processes {
		if described += min(len(p.Argv), 1); len(p.Waits) == 0 || p.WaitingIn == "" {
			t.Fatalf("the JSON has no wait for %+v", p)
		}
	}
	if len(tree.Processes) != 1000 || tree.Count() != 1012 || described != 5 {
		t.Errorf("the JSON lists %d of %d processes, %d in full; want 1000 of 1012, and 5", len(tree.Processes), tree.Count(), described)
	}
}

func TestADeadlockOfManyAlikeIsProved(t *testing.T) {
	testenv.Slow(t)
	testenv.Peer(t, "flock")
	r := newRig(t)
	// Any child could end the shell's wait, so the proof needs every one.
	printed, _ := r.hangLarge(`exec 9>lock; flock 9
		for i in $(seq 210); do printf .; flock lock true 9>&- & done; flock lock true 9>&-; exit`)
	r.want(printed, "deadlock: each of these waits for the next")
}

// In each crowd, one process looks like the others to the kernel, and is the only one in a cycle.
func TestADeadlockOfOneInACrowdIsProved(t *testing.T) {
	testenv.Slow(t)
	testenv.Peer(t, "flock")
	const cycle = `(exec 9>own; flock 9; flock own true 9>&-; exit) & wait`
	for name, crowd := range map[string]string{
		"shells": `for i in $(seq 110); do printf .; (sleep 90; exit) & done`,
		"locks":  `exec 8>lock; flock 8; sleep 90 & exec 8>&-; for i in $(seq 210); do printf .; flock lock true & done`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			printed, tree := r.hangLarge(crowd + "; " + cycle)
			r.want(printed, "deadlock: each of these waits for the next")
			for _, p := range tree.Processes {
				if p.Name == "flock" && (len(p.Argv) == 0 || len(p.Waits) == 0 || len(p.Waits[0].Files) == 0) {
					t.Fatalf("the JSON does not say which lock %+v waits for", p)
				}
			}
		})
	}
}

func TestAllThatIsDrawnOfALargeTreeIsDescribed(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	printed, tree := r.hangLarge(`chain() { printf .; if [ $1 = 0 ]; then sleep 90; else (chain $(($1 - 1)); exit); fi; }; chain 210; exit`)
	if tree.Count() != 212 || strings.Contains(printed, "[sh]") {
		t.Errorf("want 212 processes, and a command for each that is drawn; got %d:\n%s", tree.Count(), printed)
	}
}

// To the kernel, a select on no files waits in the same place as one on a pipe.
func TestASelectOnAFileIsShownAmongSelectsThatSleep(t *testing.T) {
	testenv.Slow(t)
	testenv.Peer(t, "perl")
	r := newRig(t)
	printed, _ := r.hangLarge(`exec perl -e '$| = 1;
		for (1 .. 210) { print "."; fork or select(undef, undef, undef, 90), exit }
		pipe R, W; vec($files, fileno R, 1) = 1;
		fork or select($files, undef, undef, 90), exit;
		wait'`)
	r.want(printed, "waiting for events")
	r.want(printed, "and 207 more: 207 × perl")
}
