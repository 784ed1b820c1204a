//go:build linux || netbsd || freebsd

package shapes

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/rawcall"
)

// ballastSize is the memory that a storm maps. Copying its page tables keeps a fork
// in the kernel long enough for a SIGSTOP to arrive during it.
const ballastSize = 32 << 20

// Members that loop (storm, hop and wake) run at full speed for a while and then
// slow down, so that a tree that nobody kills uses up neither the CPUs nor the pids.
const (
	fastSeconds    = 3
	fastPauseNanos = 150_000
	slowPauseNanos = 20_000_000
)

// expiryMargin is how many seconds after the deadline the kernel ends a member.
const expiryMargin = 2

// prepare fills in bare, and gives this Go process the same guarantee as a bare
// fork: even if stopped, it is woken when the lifeline is cut, and killed at the
// deadline.
func (m *member) prepare() {
	if !canFork || m.Portable {
		return
	}
	var now unix.Timespec
	readClock(&now)
	seconds, _ := now.Unix()
	bare.tree = m.tree
	bare.slowFrom = seconds + fastSeconds + 1
	bare.deadline = seconds + m.deadline - time.Now().Unix()
	bare.expiry.value = unix.NsecToTimespec((bare.deadline + expiryMargin) * int64(time.Second))
	bare.witnessPipe, bare.lifeline = -1, -1
	if m.conn != nil {
		bare.witnessPipe, bare.lifeline = int(m.conn.witnessPipe.Fd()), m.conn.lifeline
	}
	m.prepareNative()
	if m.ownLayer().traits&ignoresTerm == 0 {
		rawcall.RestoreDefault(unix.SIGTERM) // Go's handler would have to run before the process died
	}
	ensureExit()
}

// fork starts a member that is a bare fork of this process.
func (m *member) fork(at position) (int, error) {
	if !bare.ready {
		bare.ready = true
		bare.rootPipe = int(m.rootPipe.Fd())
		excludeHeapFromForks()
		if m.tree[at.layer].action == storm {
			if err := loadBallast(); err != nil {
				return 0, err
			}
		}
	}
	bare.next = at
	pid := forkFromGo()
	if pid < 0 {
		return 0, os.NewSyscallError("fork", unix.Errno(-pid))
	}
	return pid, nil
}

func loadBallast() error {
	b, err := unix.Mmap(-1, 0, ballastSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return os.NewSyscallError("mmap", err)
	}
	disableHugePages(b)
	for i := 0; i < len(b); i += os.Getpagesize() {
		b[i] = 1
	}
	bare.ballast = uintptr(unsafe.Pointer(&b[0]))
	return nil
}
