// Package scaffold writes a new suite.
package scaffold

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

//go:embed first_test
var firstTest string

const kyuafile = `syntax(2)

test_suite("%s")

-- One line for each test program. Others are plain_test_program, which is
-- judged by its exit status, and tap_test_program.
atf_test_program{name="first_test"}
`

const projectFile = `# Any flag of "atfrun test" can be set here, under its long name.
%s# jobs = "auto"
# leaks = "fail"

# atfrun test --profile ci
[profile.ci]
junit = "junit.xml"

# Settings for some cases only.
# [[cases]]
# match = "*slow*"
# timeout = "10m"
`

type file struct {
	name, text string
	mode       fs.FileMode
}

// plan returns the files that dir lacks, and how its tests are run from there.
func plan(dir string) (files []file, command string) {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	var keys string
	switch command = "atfrun"; {
	case has("Kyuafile") || has("Atffile") || has("CTestTestfile.cmake"):
	case has("go.mod") || has("go.work"):
		command = "atfrun test ./..."
	case has("CMakeLists.txt"):
		keys = fmt.Sprintf("kyuafile = %q # the CMake build directory\n", buildDirectory(dir))
	default:
		files = []file{{"Kyuafile", fmt.Sprintf(kyuafile, suiteName(dir)), 0o666}, {"first_test", firstTest, 0o777}}
		if has("atfrun.toml") {
			return files, command
		}
	}
	return append(files, file{"atfrun.toml", fmt.Sprintf(projectFile, keys), 0o666}), command
}

// buildDirectory returns the name of a CMake build directory in dir, or else the usual one.
func buildDirectory(dir string) string {
	caches, _ := fs.Glob(os.DirFS(dir), "*/CMakeCache.txt")
	for _, cache := range caches {
		// Go and TOML quote other names differently.
		if name := path.Dir(cache); strconv.Quote(name) == `"`+name+`"` {
			return name
		}
	}
	return "build"
}

// Write makes an atfrun.toml in dir, and a Kyuafile and a first test unless dir has a suite,
// a Go module or a CMake project. It returns their paths, and the command that runs the
// tests from dir. It replaces nothing, and on failure it leaves no file behind.
func Write(dir string) (paths []string, command string, err error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, "", err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, "", err
	}
	files, command := plan(absolute)
	for _, file := range files {
		path := filepath.Join(dir, file.name)
		if err := create(path, file.text, file.mode); err != nil {
			for _, made := range paths {
				err = errors.Join(err, os.Remove(made))
			}
			return nil, "", err
		}
		paths = append(paths, path)
	}
	return paths, command, nil
}

func create(path, text string, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists; move it away, or name another directory", path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// suiteName is the directory's name as a Lua identifier, which is how a
// configuration file will want to spell it.
func suiteName(dir string) string {
	words := strings.FieldsFunc(filepath.Base(dir), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
	if name := strings.TrimLeft(strings.Join(words, "_"), "0123456789_"); name != "" {
		return name
	}
	return "tests"
}
