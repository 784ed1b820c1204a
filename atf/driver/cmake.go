package driver

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/internal/setting"
)

// loadNamed loads the suite that s.Kyuafile names.
func (s *Settings) loadNamed(ctx context.Context, options suite.Options) (*suite.Suite, error) {
	if dir, ok := suite.FindCMake(s.Kyuafile); ok {
		return s.loadCMake(ctx, dir)
	}
	loaded, err := suite.Load(ctx, s.Kyuafile, options)
	if errors.Is(err, suite.ErrNoSuite) && isFile(filepath.Join(s.Kyuafile, "CMakeCache.txt")) {
		err = fmt.Errorf("%s is a CMake build with no tests; does its top CMakeLists.txt call enable_testing()?", s.Kyuafile)
	}
	return loaded, err
}

func (s *Settings) loadCMake(ctx context.Context, dir string) (*suite.Suite, error) {
	if s.BuildRoot != "" {
		return nil, setting.Errorf("--build-root is not for a CMake build, whose tests name their own programs")
	}
	return suite.LoadCMake(ctx, dir, s.BuildConfig)
}

// loadCMakeHere loads the build in the current directory. As anywhere else without a
// suite file, arguments may be programs; but only if none of them is the name of a test.
func (s *Settings) loadCMakeHere(ctx context.Context) (*suite.Suite, error) {
	loaded, err := s.loadCMake(ctx, ".")
	namesNoFile := func(arg string) bool {
		program, _ := suite.SplitPattern(arg)
		return !isFile(program) && !isFile(arg)
	}
	namesTest := func(arg string) bool {
		if err != nil {
			return !isPath(arg)
		}
		name := strings.TrimSuffix(arg, ":"+model.MainCase)
		return slices.ContainsFunc(loaded.Programs, func(p *model.Program) bool { return p.ID == name || strings.HasPrefix(p.ID, name+"/") })
	}
	if len(s.Filters) == 0 || ctx.Err() != nil || slices.ContainsFunc(s.Filters, namesNoFile) || slices.ContainsFunc(s.Filters, namesTest) {
		return loaded, err
	}
	return s.withoutSuite(errors.New("no program is named"))
}

func isCMakeBuild(path string) bool {
	_, ok := suite.FindCMake(path)
	return ok
}
