//go:build unix

package history

import (
	"os"
	"syscall"
)

// isOwnDir reports whether path is a directory of this user's, and not a link to one.
func isOwnDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir() && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}
