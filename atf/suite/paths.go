package suite

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// join is filepath.Join, except that it resolves ".." as the kernel does when
// the directory before it is a symbolic link.
func join(dir, name string) string {
	path := dir + string(filepath.Separator) + name
	if strings.Contains(name, "..") {
		parent, base := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(parent); err == nil {
			return filepath.Join(resolved, base)
		}
	}
	return filepath.Clean(path)
}

// absolute is filepath.Abs, but treats ".." as join does. As in kyua it starts from the
// kernel's current directory, and not from $PWD, which may lead through links.
func absolute(path string) (string, error) {
	if filepath.IsAbs(path) || !filepath.IsLocal(cmp.Or(path, ".")) && !strings.Contains(path, "..") {
		return filepath.Abs(path)
	}
	cwd, err := syscall.Getwd()
	return join(cwd, path+string(filepath.Separator)), err
}

// idBelow returns the ID of a file under root. It tries the absolute path as
// given, and then with the symbolic links in its directory resolved.
func idBelow(root, file string) (id string, ok bool) {
	dir, name := filepath.Split(file)
	for _, dir := range []string{dir, resolveLinks(dir)} {
		if relative, err := filepath.Rel(root, filepath.Join(dir, name)); err == nil && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative), true
		}
	}
	return "", false
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func resolveLinks(file string) string {
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		return resolved
	}
	return file
}

// joinIfRelative returns path as a process in dir would find it.
func joinIfRelative(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.FromSlash(path)
	}
	return join(dir, path)
}
