package shapes

import (
	"encoding/binary"
	"os"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

// The control is a daemon that differs only in being forked.
func TestTrackingMissesWhatIsSpawned(t *testing.T) {
	for shape, want := range map[string]int{"daemon-no-env": 4, "low-limits": 4, "spawned": 1, "spawned-low-limits": 1} {
		t.Run(shape, func(t *testing.T) {
			queue, err := unix.Kqueue()
			if err != nil {
				t.Fatal(err)
			}
			defer unix.Close(queue)
			track := unix.Kevent_t{Fflags: unix.NOTE_TRACK}
			unix.SetKevent(&track, os.Getpid(), unix.EVFILT_PROC, unix.EV_ADD)
			if _, err := unix.Kevent(queue, []unix.Kevent_t{track}, nil, nil); err != nil {
				t.Fatal(err)
			}
			members := membersOf(t, Spec{Shape: shape, Size: 4})
			events := make([]unix.Kevent_t, 100)
			n, err := unix.Kevent(queue, nil, events, &unix.Timespec{})
			if err != nil {
				t.Fatal(err)
			}
			announced := 0
			for _, p := range members {
				if slices.ContainsFunc(events[:n], func(e unix.Kevent_t) bool { return int(e.Ident) == p.PID }) {
					announced++
				}
			}
			if announced != want {
				t.Errorf("%d of %d members were announced, want %d", announced, len(members), want)
			}
		})
	}
}

func TestTheFirstThreadOfADeadLeaderIsAZombie(t *testing.T) {
	const size, idAt, stateAt, zombie = 64, 32, 58, 5 // the start of struct kinfo_lwp; LSZOMB
	p := rootsChild(t, "dead-leader")
	threads, err := unix.SysctlRaw("kern.lwp", p.PID, size, 100)
	if err != nil || len(threads) == 0 {
		t.Fatalf("listing its threads: %d bytes, %v", len(threads), err)
	}
	for thread := range slices.Chunk(threads, size) {
		if int(binary.NativeEndian.Uint32(thread[idAt:])) == p.PID && thread[stateAt] != zombie {
			t.Errorf("its first thread is in state %d", thread[stateAt])
		}
	}
}
