//go:build !windows

package suite

import "io/fs"

// executable returns the file that a program's path stands for.
func executable(path string) string { return path }

// runnable reports whether an Atffile's glob may match the file.
func runnable(_ string, info fs.FileInfo) bool { return info.Mode()&0o110 != 0 }
