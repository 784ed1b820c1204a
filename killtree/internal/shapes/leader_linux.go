package shapes

import (
	"bytes"
	"os"

	"golang.org/x/sys/unix"
)

func exitThread() { _, _, _ = unix.Syscall(unix.SYS_EXIT, 0, 0, 0) }

func mainThreadHasExited() bool {
	stat, err := os.ReadFile("/proc/self/stat")
	return err != nil || bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" Z"))
}
