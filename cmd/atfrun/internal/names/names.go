// Package names installs what lets a build use atfrun in place of ATF and kyua: links
// under their programs' names, and the files by which a configure script finds atf-sh.
// The Debian package has the same layout, and the two files as they are here.
package names

import (
	"debug/buildinfo"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"
)

var (
	//go:embed atf-sh.pc
	pkgConfigFile string
	//go:embed atf-sh.m4
	macroFile string
)

const (
	// firstLine tells the two files from ATF's, which have the same names.
	firstLine = "# Installed by atfrun.\n"
	// packagePrefix is the prefix that is written in the embedded atf-sh.pc.
	packagePrefix = "/usr/lib/atfrun"
	mainPackage   = "github.com/atfrun/atfrun/cmd/atfrun"
)

func programs() []string { return []string{"kyua", "atf-run", "atf-report", "atf-sh", "atf-check"} }

// A Layout holds the absolute directories that [Install] fills.
type Layout struct{ Bin, PkgConfig, Macros string }

// A file is a link to atfrun if it has no text.
type file struct{ path, text string }

// Install puts the names for the atfrun at executable under prefix. It replaces
// only what an atfrun has installed, and if anything else is in the way it changes nothing.
func Install(prefix, executable string) (Layout, error) {
	if prefix == "" { // most likely a variable that is not set
		return Layout{}, errors.New("the directory's name is empty; write . for the current one")
	}
	prefix, err := filepath.Abs(prefix)
	if err != nil {
		return Layout{}, err
	}
	if strings.ContainsRune(prefix, os.PathListSeparator) {
		return Layout{}, fmt.Errorf("%s has a %q, so it cannot be put in PATH; name another directory", prefix, os.PathListSeparator)
	}
	layout := Layout{filepath.Join(prefix, "bin"), filepath.Join(prefix, "share", "pkgconfig"), filepath.Join(prefix, "share", "aclocal")}
	var files []file
	for _, name := range programs() {
		if runtime.GOOS == "windows" {
			name += ".exe"
		}
		files = append(files, file{path: filepath.Join(layout.Bin, name)})
	}
	files = append(files,
		file{filepath.Join(layout.PkgConfig, "atf-sh.pc"), pkgConfigFor(filepath.ToSlash(prefix))},
		file{filepath.Join(layout.Macros, "atf-sh.m4"), macroFile})

	for _, f := range files {
		switch _, err := os.Lstat(f.path); {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return layout, fmt.Errorf("%w, so nothing was installed; name another directory", err)
		case err == nil && !f.isOurs():
			return layout, fmt.Errorf("%s exists and is not atfrun's, so nothing was installed; name another directory", f.path)
		}
	}
	for _, f := range files {
		if err := f.write(executable); err != nil {
			return layout, fmt.Errorf("cannot install %s: %w", f.path, err)
		}
	}
	return layout, nil
}

// pkgConfigFor returns atf-sh.pc for a prefix. The interpreter's path passes through
// pkg-config, make and sed to a #! line, none of which quotes it. So one with a blank
// or the like, or one too long for that line, is left to be found in PATH.
func pkgConfigFor(prefix string) string {
	const maxFirstLine = 255 // on Linux
	needsQuoting := func(r rune) bool {
		return r <= unicode.MaxASCII && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-+:", r)
	}
	if strings.ContainsFunc(prefix, needsQuoting) || len("#! "+prefix+"/bin/atf-sh") > maxFirstLine {
		return strings.NewReplacer("exec_prefix="+packagePrefix+"\n", "", "${exec_prefix}/bin/", "/usr/bin/env ").Replace(pkgConfigFile)
	}
	return strings.Replace(pkgConfigFile, packagePrefix, prefix, 1)
}

// isOurs reports whether some atfrun made the file that is at f's path now.
func (f file) isOurs() bool {
	info, err := os.Stat(f.path)
	switch {
	case err != nil: // a link to an atfrun that has been moved
		target, _ := os.Readlink(f.path)
		return f.text == "" && strings.HasPrefix(filepath.Base(target), "atfrun")
	case !info.Mode().IsRegular():
		return false
	case f.text == "":
		build, err := buildinfo.ReadFile(f.path)
		return err == nil && build.Path == mainPackage
	}
	in, err := os.Open(f.path)
	if err != nil {
		return false
	}
	defer in.Close()
	start, _ := io.ReadAll(io.LimitReader(in, int64(len(firstLine))))
	return string(start) == firstLine
}

func (f file) write(executable string) error {
	existing, _ := os.Lstat(f.path)
	if self, _ := os.Stat(executable); os.SameFile(existing, self) {
		return nil // atfrun itself is installed under this name
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o777); err != nil {
		return err
	}
	if err := os.Remove(f.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if f.text != "" {
		return os.WriteFile(f.path, []byte(f.text), 0o666)
	}
	if runtime.GOOS != "windows" {
		return os.Symlink(executable, f.path)
	}
	program, err := os.ReadFile(executable) // a link there needs a privilege
	if err != nil {
		return err
	}
	return os.WriteFile(f.path, program, 0o777)
}
