// Package scaffold writes a new suite.
package scaffold

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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

// Write makes a Kyuafile and a first test in dir, and returns their paths. It
// replaces nothing, and on failure it leaves no file behind.
func Write(dir string) (paths []string, err error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	files := []struct {
		name, text string
		mode       fs.FileMode
	}{
		{"Kyuafile", fmt.Sprintf(kyuafile, suiteName(absolute)), 0o666},
		{"first_test", firstTest, 0o777},
	}
	for _, file := range files {
		path := filepath.Join(dir, file.name)
		if err := create(path, file.text, file.mode); err != nil {
			for _, made := range paths {
				err = errors.Join(err, os.Remove(made))
			}
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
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
