package usage

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"
)

// ownShare returns a process's resident memory with each shared page divided among
// its users. Otherwise a hundred forks of a large process would count a hundred times.
func ownShare(pid int, resident uint64) uint64 {
	rollup, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/smaps_rollup") // another user's is not readable
	if errors.Is(err, syscall.ESRCH) || err != nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		return 0 // it has exited since resident was read
	}
	_, line, _ := bytes.Cut(rollup, []byte("\nPss:"))
	var kilobytes uint64
	if _, err := fmt.Sscan(string(line), &kilobytes); err != nil {
		return resident
	}
	return min(kilobytes<<10, resident)
}
