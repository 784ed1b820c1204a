//go:build unix

package resource

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/proclist"
)

// unlimited is more than any machine has of anything, and small enough to add to.
const unlimited = 1 << 60

func shortageErrnos() [kindCount][]syscall.Errno {
	return [kindCount][]syscall.Errno{Processes: {syscall.EAGAIN}, Memory: {syscall.ENOMEM}, Space: {syscall.ENOSPC, syscall.EDQUOT}}
}

func newDiskRoom(blockSize, blocks, freeBlocks, files, freeFiles uint64) diskRoom {
	return diskRoom{
		bytes: int64(min(freeBlocks, unlimited/max(1, blockSize)) * blockSize), countsBytes: blocks > 0,
		files: int64(min(freeFiles, unlimited)), countsFiles: files > 0,
	}
}

// sizeOnDisk reports false for a file on another disk than top, and for one with another
// name, which may be older than the case.
func sizeOnDisk(info, top fs.FileInfo) (bytes int64, isOwn bool) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Blocks * 512, stat.Dev == top.Sys().(*syscall.Stat_t).Dev && (info.IsDir() || stat.Nlink == 1)
}

// userLimitGauge returns the gauge of RLIMIT_NPROC, given a way to tell how much of a limit
// is left. It is empty for root, to whom the limit does not apply.
//
// The kernel keeps no count of its refusals, so coming near the limit has to count too.
func userLimitGauge(left func(limit int64) (int64, bool)) gauge {
	var limit unix.Rlimit
	if os.Getuid() == 0 || unix.Getrlimit(unix.RLIMIT_NPROC, &limit) != nil || limit.Cur >= unlimited {
		return gauge{}
	}
	return gauge{
		limit:  fmt.Sprintf("ulimit -u is %d", limit.Cur),
		free:   func() (int64, bool) { return left(int64(limit.Cur)) }, //nolint:unconvert,nolintlint // it is signed on FreeBSD
		margin: 32,
	}
}

// countOwnProcesses returns how many processes this user has.
func countOwnProcesses() (count int64, known bool) {
	table, err := proclist.Snapshot()
	if err != nil {
		return 0, false
	}
	user := os.Getuid()
	for _, p := range table.All() {
		if p.UID == user {
			count += Count(p)
		}
	}
	return count, true
}
