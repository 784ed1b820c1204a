package driver

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// isPath reports whether name is spelt as a shell needs a program to be.
func isPath(name string) bool {
	slashed := filepath.ToSlash(name)
	return filepath.IsAbs(name) || strings.HasPrefix(slashed, "./") || strings.HasPrefix(slashed, "../")
}

// isFile also accepts a path that lacks its ".exe".
func isFile(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		info, err = os.Stat(path + ".exe")
	}
	return err == nil && !info.IsDir()
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func isSameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// dirOf returns path if it is a directory, and otherwise the directory that holds it.
func dirOf(path string) string {
	if isDir(path) {
		return path
	}
	return filepath.Dir(path)
}

// nearestWith returns dir or the first directory above it that has one of the files, or else "".
func nearestWith(dir string, names ...string) string {
	dir, err := filepath.Abs(dir)
	for ; err == nil; dir = filepath.Dir(dir) {
		for _, name := range names {
			if isFile(filepath.Join(dir, name)) {
				return dir
			}
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}

func withoutLinks(file string) string {
	resolved, _ := filepath.EvalSymlinks(file)
	return cmp.Or(resolved, file)
}
