package suite

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/atfrun/atfrun/killtree"
)

const cTestFileName = "CTestTestfile.cmake"

// FindCMake returns the CMake build directory that path names, for [LoadCMake]. The path is
// either a CTestTestfile.cmake, or a directory that has one and no Kyuafile or Atffile.
func FindCMake(path string) (dir string, ok bool) {
	if filepath.Base(path) == cTestFileName {
		return filepath.Dir(path), isRegular(path)
	}
	_, err := Find(path)
	return path, err != nil && isRegular(filepath.Join(path, cTestFileName))
}

// LoadCMake asks ctest for the tests of a CMake build directory, in a build configuration
// such as "Debug", which may be empty. Each test is a program whose ID is the test's name.
// It is an error if there is none.
//
// Unlike [Load], it runs the project's code, since ctest does so to find the tests. All that
// this starts is ended before it returns; see [killtree.Init].
func LoadCMake(ctx context.Context, dir, config string) (*Suite, error) {
	root, err := absolute(dir)
	if err != nil {
		return nil, err
	}
	build := readCMakeBuild(resolveLinks(root), config)
	if err := build.checkConfig(); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	output, err := build.list(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	s, err := build.suite(output)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	s.Root, s.buildRoot = root, root
	return s, nil
}

// list returns what ctest prints as the list of tests.
func (b *cmakeBuild) list(ctx context.Context) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, b.ctest, append(b.configArgs(), "--show-only=json-v1")...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.dir, &stdout, &stderr
	err := killtree.Options{OnEnd: func(report killtree.Report) {
		for _, process := range report.Killed {
			b.warnings = append(b.warnings, fmt.Sprintf("listing the tests left a process running, which was killed: %v", process))
		}
	}}.Run(cmd)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil && stderr.Len() > 0:
		return nil, fmt.Errorf("ctest cannot list the tests: %w\n%s", err, bytes.TrimSpace(stderr.Bytes()))
	case err != nil:
		return nil, fmt.Errorf("ctest cannot list the tests: %w", err)
	}
	return stdout.Bytes(), nil
}

// suite makes the programs of ctest's list.
func (b *cmakeBuild) suite(output []byte) (*Suite, error) {
	tests, err := parseCTestList(output)
	if err != nil {
		return nil, fmt.Errorf("ctest's list of tests: %w", err)
	}
	if len(tests) == 0 {
		return nil, errors.New("ctest finds no tests")
	}
	s := &Suite{Warnings: b.warnings, fromCMake: true}
	ids, idsOfName := cTestIDs(tests)
	var warned []string
	for i, test := range tests {
		program := b.program(test)
		program.ID = ids[i]
		for _, name := range test.depends {
			program.Sharing.After = append(program.Sharing.After, idsOfName[name]...)
		}
		program.Sharing.After = slices.DeleteFunc(program.Sharing.After, func(id string) bool { return id == program.ID })
		s.Programs = append(s.Programs, program)
		for _, name := range test.ignored {
			if !slices.Contains(warned, name) {
				warned = append(warned, name)
				s.Warnings = append(s.Warnings, fmt.Sprintf("the test property %s is ignored; '%s' is the first test that has it", name, program.ID))
			}
		}
	}
	return s, nil
}

// cTestIDs returns an ID for each test, and the IDs of each name. Tests that share a name
// are NAME/1, NAME/2 and so on, so that the name still selects them all.
func cTestIDs(tests []cTest) (ids []string, ofName map[string][]string) {
	uses, numbers := map[string]int{}, map[string]int{}
	for _, test := range tests {
		uses[test.name]++
	}
	ofName = map[string][]string{}
	for _, test := range tests {
		id := test.name
		for taken := id == "" || uses[id] > 1; taken; taken = uses[id] > 0 {
			numbers[test.name]++
			id = test.name + "/" + strconv.Itoa(numbers[test.name])
		}
		ids, ofName[test.name] = append(ids, id), append(ofName[test.name], id)
	}
	return ids, ofName
}
