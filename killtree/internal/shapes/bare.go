//go:build linux || netbsd || freebsd

package shapes

// A bare member is a fork of a Go process that never calls exec. All the code that it
// runs, here and in the rawcall files, must keep to the rules of package rawcall.

import (
	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/rawcall"
)

// bare is the whole state of a bare member. Each has its own copy.
var bare struct {
	ready    bool // the first fork has been prepared
	tree     layout
	slowFrom int64 // on the monotonic clock, in seconds
	deadline int64
	expiry   struct{ interval, value unix.Timespec }
	ballast  uintptr

	// Descriptors, or -1.
	rootPipe, witnessPipe, lifeline int

	goMask     rawcall.Sigset
	at, next   position
	parent     int
	lastChild  int
	shortLived [2 * stormChildren]int
}

// forkFromGo is how a Go process starts a bare member. It makes the member at
// bare.next, and returns only in the parent, with fork's result.
//
//go:nosplit
//go:norace
func forkFromGo() int {
	rawcall.BlockAll(&bare.goMask)
	keepStack()
	if pid := forkNext(false); pid != 0 {
		rawcall.SetMask(&bare.goMask, nil)
		return pid
	}
	rawcall.RestoreDefaults()
	for initBare(); startNextGeneration(); {
		initBare()
	}
	for {
		runAction()
		initBare()
	}
}

// forkNext makes the member at bare.next, and returns as fork does. If that member's
// action is exitEarly, the parent waits for it to exit.
//
//go:nosplit
//go:norace
func forkNext(blocking bool) int {
	l := &bare.tree[bare.next.layer&3]
	kind := rawcall.Plain
	if blocking {
		kind = rawcall.Blocking
	} else if l.traits&sibling != 0 {
		kind = rawcall.Sibling
	}
	self := getpid()
	pid := rawcall.Fork(kind)
	if pid == 0 {
		bare.at, bare.parent, bare.lastChild = bare.next, self, 0
	} else if pid > 0 && l.action == exitEarly {
		reap(pid)
	}
	return pid
}

// chooseNext sets bare.next to this member's n-th child, if it has so many.
//
//go:nosplit
//go:norace
func chooseNext(n int) (ok bool) {
	bare.next, ok = bare.tree.child(bare.at, n)
	return ok
}

//go:nosplit
//go:norace
func ownLayer() *layer { return &bare.tree[bare.at.layer&3] }

// initBare gives a new bare member its traits.
//
//go:nosplit
//go:norace
func initBare() {
	ensureExit()
	l := ownLayer()
	var blocked rawcall.Sigset
	blocked.Add(unix.SIGHUP)
	blocked.Add(unix.SIGPIPE)
	if l.traits&ignoresTerm != 0 {
		blocked.Add(unix.SIGTERM)
		blocked.Add(unix.SIGINT)
	}
	if l.action == respawn {
		blocked.Add(unix.SIGTERM)
		must(watchForSIGTERM())
	}
	rawcall.SetMask(&blocked, nil)
	if l.action != storm {
		dropBallast()
	}
	if l.traits&ownGroup != 0 {
		must(rawcall.Call(unix.SYS_SETPGID, 0, 0, 0, 0))
	}
	if l.traits&ownSession != 0 {
		must(rawcall.Call(unix.SYS_SETSID, 0, 0, 0, 0))
	}
	if l.traits&subreaper != 0 {
		must(becomeSubreaper())
	}
	if l.traits&disguised != 0 {
		must(disguise())
	}
}

// must passes on the result of a call, or tells the root of its failure and exits.
//
//go:nosplit
//go:norace
func must(result int) int {
	if result < 0 {
		write(bare.rootPipe, msgFailed, -result)
		rawcall.Exit(2)
	}
	return result
}

// startNextGeneration starts a member's children. It returns true in each of them,
// and false in the member itself, which has by then reported that it is ready.
//
//go:nosplit
//go:norace
func startNextGeneration() bool {
	blocking := ownLayer().action == vfork
	if blocking {
		write(bare.rootPipe, msgReady, getpid()) // the fork will not return in time
	}
	for n := 0; chooseNext(n); n++ {
		pid := forkNext(blocking)
		if pid == 0 {
			return true
		}
		bare.lastChild = must(pid)
	}
	if ownLayer().action == exitEarly {
		rawcall.Exit(0)
	}
	if !blocking {
		write(bare.rootPipe, msgReady, getpid())
	}
	closeFD(&bare.rootPipe)
	return false
}

// runAction performs the member's action until it exits. It returns only in a successor.
//
//go:nosplit
//go:norace
func runAction() {
	action := ownLayer().action
	for turn := uint(0); ; turn++ {
		switch why := wait(action); {
		case why == witnessDied:
			cancelWakeup()
			rawcall.Exit(0)
		case why == mustExit:
			write(bare.witnessPipe, msgAlive, getpid())
			rawcall.Exit(0)
		case why == gotSIGTERM, action == hop:
			// If the fork fails, this member keeps running.
			if pid := rawcall.Fork(rawcall.Plain); pid > 0 {
				rawcall.Exit(0)
			} else if pid == 0 {
				return
			}
		case action == wake:
			wakeNeighbours()
		case action == storm && stormStep(turn):
			ensureExit()
			dropBallast()
			action = idle
		}
	}
}

//go:nosplit
//go:norace
func wakeNeighbours() {
	if rawcall.Call(unix.SYS_GETPPID, 0, 0, 0, 0) == bare.parent {
		kill(bare.parent, unix.SIGCONT)
	}
	kill(bare.lastChild, unix.SIGCONT)
}

// stormStep forks once for a storm, and returns true in the new child. A child is
// killed some turns after its fork and reaped some turns later still, so that the
// storm spends its time forking, not waiting.
//
//go:nosplit
//go:norace
func stormStep(turn uint) bool {
	const slots = uint(len(bare.shortLived))
	if oldest := bare.shortLived[turn%slots]; oldest > 0 {
		reap(oldest)
	}
	pid := rawcall.Fork(rawcall.Plain)
	if pid == 0 {
		return true
	}
	bare.shortLived[turn%slots] = pid
	kill(bare.shortLived[(turn+stormChildren)%slots], unix.SIGKILL)
	return false
}

//go:nosplit
//go:norace
func dropBallast() {
	if bare.ballast != 0 {
		rawcall.Call(unix.SYS_MUNMAP, bare.ballast, ballastSize, 0, 0)
		bare.ballast = 0
	}
}
