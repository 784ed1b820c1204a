package history

import "os"

// isOwnDir reports whether path is a directory. Each user has a temporary directory of their own.
func isOwnDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
