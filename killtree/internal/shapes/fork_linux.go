package shapes

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/rawcall"
)

// MIPS and s390x differ in the arguments of clone or the size of a signal set.
const canFork = runtime.GOARCH != "s390x" &&
	runtime.GOARCH != "mips" && runtime.GOARCH != "mipsle" &&
	runtime.GOARCH != "mips64" && runtime.GOARCH != "mips64le"

func (m *member) prepareNative() {
	native.pageSize = uintptr(os.Getpagesize())
	native.wakeup, native.signals = -1, -1
	copy(native.lifelinePath[:len(native.lifelinePath)-1], filepath.Join(m.witness, lifelineFile))
	copy(native.disguise[:], "a) Z 1 1 1\n(b")
}

// excludeHeapFromForks keeps the Go runtime's memory out of future forks, which
// makes them as cheap to start and to kill as those of a small C program. It is only
// an optimisation, so it does nothing where it may be unsafe.
func excludeHeapFromForks() {
	if unix.Gettid() != os.Getpid() {
		return // another thread keeps its thread-local storage on Go's heap
	}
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
			rawcall.Call(unix.SYS_MADVISE, from, to-from, unix.MADV_DONTFORK, 0)
		}
	}
}

func disableHugePages(b []byte) {
	_ = unix.Madvise(b, unix.MADV_NOHUGEPAGE) // fails only where there are none
}
