package shapes

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// MIPS and s390x differ in the arguments of clone or the size of a signal set.
const canFork = runtime.GOARCH != "s390x" &&
	runtime.GOARCH != "mips" && runtime.GOARCH != "mipsle" &&
	runtime.GOARCH != "mips64" && runtime.GOARCH != "mips64le"

// ballastSize is the memory that a storm carries. Copying its page tables keeps
// a fork in the kernel long enough for a careless SIGSTOP to overlap it.
const ballastSize = 32 << 20

// Restless members go at full speed for a while and then slow down, so that a
// tree that nobody kills uses up neither the processors nor the pids.
const (
	frenzySeconds = 3
	frenzyNanos   = 150_000
	calmNanos     = 20_000_000
)

// expiryMargin is how many seconds after the deadline the kernel ends a member.
const expiryMargin = 2

// prepare gives this Go process what every bare fork has: the kernel wakes it
// when the lifeline is cut, and ends it at the deadline, even if it is stopped.
func (m *member) prepare() {
	if !canFork || m.Portable {
		return
	}
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // cannot fail
	seconds, _ := now.Unix()
	bare.tree = m.tree
	bare.calmFrom = seconds + frenzySeconds + 1
	bare.deadline = seconds + m.deadline - time.Now().Unix()
	bare.expiry.Value = unix.NsecToTimespec((bare.deadline + expiryMargin) * int64(time.Second))
	bare.pageSize = uintptr(os.Getpagesize())
	bare.presence, bare.lifeline, bare.bell, bare.signals = -1, -1, -1, -1
	if m.tie != nil {
		bare.presence, bare.lifeline = int(m.tie.presence.Fd()), m.tie.lifeline
		copy(bare.lifelinePath[:len(bare.lifelinePath)-1], filepath.Join(m.witness, lifelineFile))
	}
	copy(bare.disguise[:], "a) Z 1 1 1\n(b")
	if m.role().traits&deaf == 0 {
		restoreDefault(unix.SIGTERM) // Go's handler would have to run before the process died
	}
	arm()
}

// fork starts a member that is a bare fork of this process.
func (m *member) fork(at place) (int, error) {
	if !bare.ready {
		bare.ready = true
		bare.arrivals = int(m.arrivals.Fd())
		// Another thread keeps its thread-local storage on Go's heap.
		if unix.Gettid() == os.Getpid() {
			withholdHeap()
		}
		if m.tree[at.layer].act == storm {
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

// withholdHeap keeps the Go runtime's memory out of future forks, which makes
// them as cheap to start and to kill as those of a small C program. It is only
// an economy, so it gives up at any doubt.
func withholdHeap() {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil || bytes.Contains(maps, []byte(".so")) {
		return // the kernel writes into the C library's memory, for rseq
	}
	var fileEnd uintptr
	globals := uintptr(unsafe.Pointer(&bare))
	for line := range strings.Lines(string(maps)) {
		var from, to uintptr
		if _, err := fmt.Sscanf(line, "%x-%x", &from, &to); err != nil {
			return
		}
		fields := strings.Fields(line)
		switch anonymous := len(fields) == 5 || strings.Contains(line, "[anon:"); {
		case !anonymous:
			fileEnd = to
		case from == fileEnd, from <= globals && globals < to: // the program's zeroed data
		default:
			raw(unix.SYS_MADVISE, from, to-from, unix.MADV_DONTFORK, 0)
		}
	}
}

func loadBallast() error {
	b, err := unix.Mmap(-1, 0, ballastSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return os.NewSyscallError("mmap", err)
	}
	_ = unix.Madvise(b, unix.MADV_NOHUGEPAGE) // fails only where there are none
	for i := 0; i < len(b); i += os.Getpagesize() {
		b[i] = 1
	}
	bare.ballast = uintptr(unsafe.Pointer(&b[0]))
	return nil
}

// outliveMainThread ends the calling thread, which is the main one, and leaves
// the rest of the member's life to another. It does not return.
func (m *member) outliveMainThread() {
	go func() {
		for !leaderIsZombie() && m.pause() {
			continue
		}
		m.arrive()
		finish(m.rest())
	}()
	_, _, _ = unix.Syscall(unix.SYS_EXIT, 0, 0, 0)
}

func leaderIsZombie() bool {
	stat, err := os.ReadFile("/proc/self/stat")
	return err != nil || bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" Z"))
}
