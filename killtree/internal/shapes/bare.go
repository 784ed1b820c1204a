//go:build linux || netbsd || freebsd

package shapes

// A bare member is a fork of a Go process that never calls exec. It has one
// thread, no Go runtime and no heap, so all the code that it runs, here and in
// the rawcall files, must be nosplit and norace, must not allocate, panic or
// store a pointer, and may use only its stack and package variables. Keep
// calls shallow: even without optimisation (-gcflags=all='-N -l', as debuggers
// build), the linker allows a nosplit chain only about 800 bytes of stack.

import (
	"syscall"

	"golang.org/x/sys/unix"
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

	goMask     sigset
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
	// A handler of Go's must never run in the child.
	setMask(&allSignals, &bare.goMask)
	keepStack()
	if pid := forkNext(false); pid != 0 {
		setMask(&bare.goMask, nil)
		return pid
	}
	restoreDefaults()
	for initBare(); startNextGeneration(); {
		initBare()
	}
	for {
		runAction()
		initBare()
	}
}

var allSignals = sigset{^uint(0), ^uint(0)}

//go:nosplit
//go:norace
func restoreDefaults() {
	for sig := syscall.Signal(1); sig <= 64; sig++ {
		restoreDefault(sig)
	}
}

// forkNext makes the member at bare.next, and returns as fork does. If that member's
// action is exitEarly, the parent waits for it to exit.
//
//go:nosplit
//go:norace
func forkNext(blocking bool) int {
	l := &bare.tree[bare.next.layer&3]
	kind := plainFork
	if blocking {
		kind = blockingFork
	} else if l.traits&sibling != 0 {
		kind = siblingFork
	}
	self := getpid()
	pid := fork(kind)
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
	blocked := sigset{bit(unix.SIGHUP) | bit(unix.SIGPIPE)}
	if l.traits&ignoresTerm != 0 {
		blocked[0] |= bit(unix.SIGTERM) | bit(unix.SIGINT)
	}
	if l.action == respawn {
		blocked[0] |= bit(unix.SIGTERM)
		must(watchForSIGTERM())
	}
	setMask(&blocked, nil)
	if l.action != storm {
		dropBallast()
	}
	if l.traits&ownGroup != 0 {
		must(raw(unix.SYS_SETPGID, 0, 0, 0, 0))
	}
	if l.traits&ownSession != 0 {
		must(raw(unix.SYS_SETSID, 0, 0, 0, 0))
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
		quit(2)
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
		quit(0)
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
			quit(0)
		case why == mustExit:
			write(bare.witnessPipe, msgAlive, getpid())
			quit(0)
		case why == gotSIGTERM, action == hop:
			// If the fork fails, this member keeps running.
			if pid := fork(plainFork); pid > 0 {
				quit(0)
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
	if raw(unix.SYS_GETPPID, 0, 0, 0, 0) == bare.parent {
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
	pid := fork(plainFork)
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
		raw(unix.SYS_MUNMAP, bare.ballast, ballastSize, 0, 0)
		bare.ballast = 0
	}
}
