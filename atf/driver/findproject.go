package driver

import (
	"os"
	"path/filepath"
	"regexp"

	"github.com/atfrun/atfrun/atf/driver/internal/project"
	"github.com/atfrun/atfrun/atf/internal/textfile"
)

// namedSuite returns the suite that the command line names, or "" if it names none.
func (s *Settings) namedSuite() string {
	if s.Kyuafile != "" || s.Interface != nil || len(s.Filters) == 0 || hasSuiteFile(".") {
		return s.Kyuafile
	}
	if first := s.Filters[0]; hasSuiteFile(first) || isCMakeBuild(first) && !isCMakeBuild(".") {
		return first
	}
	return ""
}

// findProject returns the path of the project file for a suite, or "" if it has none.
// The suite is a file, a directory, or "" for whatever is here.
func findProject(suite string) string {
	top := dirOf(suite)
	switch path := projectIn(top); {
	case path != "":
		return path
	case isCMakeBuild(suite) || isCMakeBuild(top):
		return projectOfCMakeSource(top)
	case suite != "" || hasSuiteFile("."):
		return ""
	}
	module := goModuleTop()
	dir, err := os.Getwd()
	for err == nil && module != "" && len(dir) > len(module) {
		dir = filepath.Dir(dir)
		if path := projectIn(dir); path != "" {
			return path
		}
	}
	return ""
}

// projectIn counts a dangling link as a file, so that it is reported and not skipped.
func projectIn(dir string) string {
	path := filepath.Join(dir, project.Name)
	if _, err := os.Lstat(path); err != nil {
		return ""
	}
	return path
}

// projectOfCMakeSource looks in the source tree of a build, where the file can be committed.
func projectOfCMakeSource(build string) string {
	top := nearestWith(build, cmakeCache)
	cache, _ := textfile.ReadRegular(filepath.Join(top, cmakeCache)) // without it no source is known
	if found := regexp.MustCompile(`(?m)^CMAKE_HOME_DIRECTORY:\w+=(.+)`).FindStringSubmatch(cache); found != nil {
		return projectIn(found[1])
	}
	return ""
}
