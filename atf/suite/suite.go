package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/suggest"
	"github.com/atfrun/atfrun/atf/internal/textfile"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite/internal/luafile"
)

// Init lets this program be started again as the child process that evaluates
// Lua. In that child Init does not return. Call it at the top of main or TestMain.
//
// Without Init, Lua is evaluated in the caller's process. The same limits
// apply, but a single huge allocation cannot be stopped.
func Init() { luafile.Init() }

// A Suite is a list of test programs.
type Suite struct {
	// Root is the absolute directory that the programs' IDs are relative to.
	Root string
	// Programs are in the order they were registered, which is the order to run them in.
	Programs []*model.Program
	// Warnings describe what was ignored, each with its file and line.
	Warnings []string

	// buildRoot is the absolute directory that holds the programs.
	buildRoot string
	// fromCMake means that the IDs are the names of tests.
	fromCMake bool
	// packages holds the IDs of the Go packages that each pattern stands for.
	packages map[string]map[string]bool
}

// Options adjust [Load]. The zero value is ready to use.
type Options struct {
	// BuildRoot is where the programs are, if not beside the suite's files.
	BuildRoot string
	// Output receives what a Kyuafile prints. If it is nil, that is dropped.
	Output io.Writer
	// Entries, if any, replace the programs and directories that the top
	// Atffile lists, as atf-run's arguments do. A Kyuafile ignores them.
	Entries []string
}

// ErrNoSuite is wrapped by the error for a directory that has no suite file.
var ErrNoSuite = errors.New("no Kyuafile or Atffile")

const (
	kyuafileName = "Kyuafile"
	atffileName  = "Atffile"
)

// Find returns the path of the Kyuafile in dir or, failing that, of its Atffile.
func Find(dir string) (string, error) {
	for _, name := range []string{kyuafileName, atffileName} {
		// Lstat, so that a dangling link is reported and not skipped.
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return path, err
		}
	}
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	return "", fmt.Errorf("%w in %s", ErrNoSuite, dir)
}

// Load reads a Kyuafile or an Atffile, or the one that [Find] finds if file is
// a directory, and all that it includes. An error starts with the file and line at fault.
func Load(ctx context.Context, file string, opts Options) (*Suite, error) {
	read := textfile.Read
	if isDir(file) {
		found, err := Find(file)
		if err != nil {
			return nil, err
		}
		file, read = found, textfile.ReadRegular
	}
	text, err := read(file)
	if err != nil {
		return nil, err
	}
	dir, _ := filepath.Split(file)
	s := &Suite{}
	if s.Root, err = absolute(dir); err != nil {
		return nil, err
	}
	if s.buildRoot, err = absolute(cmp.Or(opts.BuildRoot, dir)); err != nil {
		return nil, err
	}
	if opts.BuildRoot != "" && !isDir(opts.BuildRoot) {
		return nil, fmt.Errorf("build root %s is not a directory", opts.BuildRoot)
	}

	if filepath.Base(file) == atffileName || strings.HasPrefix(strings.TrimSpace(text), contentType) {
		err = s.loadAtffile(ctx, file, text, opts.Entries)
	} else {
		err = s.loadKyuafile(ctx, file, text, opts.Output)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Suite) loadKyuafile(ctx context.Context, file, text string, output io.Writer) error {
	result, err := luafile.Kyuafile(ctx, file, text)
	if output != nil && len(result.Printed) > 0 {
		_, _ = output.Write(result.Printed) // Lua's print ignores write errors too.
	}
	if err != nil {
		return err
	}
	warned := map[string]bool{}
	for _, declared := range result.Programs {
		id := string(declared.ID)
		program := &model.Program{ID: id, Path: s.locate(id), Suite: string(declared.Suite), Interface: declared.Interface}
		for _, property := range declared.Properties {
			name := string(property.Name)
			switch err := program.Metadata.Set(name, string(property.Value)); {
			case errors.Is(err, model.ErrUnknownProperty):
				if !warned[name] {
					warned[name] = true
					s.Warnings = append(s.Warnings, fmt.Sprintf("%s: %v is ignored%s", declared.Position, err, propertyHint(name)))
				}
			case err != nil:
				return fmt.Errorf("%s: Invalid value for property '%s': %w%s", declared.Position, name, err, valueHint(name))
			}
		}
		s.Programs = append(s.Programs, program)
	}
	return nil
}

func propertyHint(unknown string) string {
	var names []string
	for _, property := range new(model.Metadata).AllProperties() {
		names = append(names, property.Name)
	}
	return suggest.Hint(unknown, names)
}

func valueHint(property string) string {
	switch property {
	case "timeout":
		return "; want whole seconds, such as 300"
	case "has_cleanup", "is_exclusive":
		return "; want true or false"
	case "required_memory", "required_disk_space":
		return "; want a size such as 512m or 2g"
	case "required_user":
		return "; want root or unprivileged"
	case "required_programs", "required_files":
		return "; want absolute paths or bare names"
	}
	return ""
}

// locate returns the file to run for a program's ID, whether or not it exists.
func (s *Suite) locate(id string) string { return executable(join(s.buildRoot, id)) }
