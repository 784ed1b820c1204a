//go:build !windows

package suite

import "io/fs"

// executable returns the file that a program's path stands for.
func executable(path string) string { return path }

// runnable tells the files that an Atffile's glob may pick.
func runnable(_ string, info fs.FileInfo) bool { return info.Mode()&0o110 != 0 }
