package driver

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/internal/setting"
)

// cmakeCache is the file at the top of a CMake build.
const cmakeCache = "CMakeCache.txt"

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
	return s.suiteOfPrograms(errors.New("no program is named"))
}

func isCMakeBuild(path string) bool {
	_, ok := suite.FindCMake(path)
	return ok
}
