package suite

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A cmakeBuild is what ctest's list of tests leaves out, read from the build's own files.
type cmakeBuild struct {
	dir, config string
	// ctest is the program to ask, and project the name of the top project.
	ctest, project string
	// timeout is for the tests that have none.
	timeout time.Duration
	// needsConfig means that some tests exist only in one of configs. In any other
	// configuration ctest fails them, but its list leaves them out.
	needsConfig bool
	configs     []string
	warnings    []string

	// lacksInterpreterCache is keyed by path.
	lacksInterpreterCache map[string]bool
}

func readCMakeBuild(dir, config string) *cmakeBuild {
	cache := ""
	for top := dir; cache == ""; top = filepath.Dir(top) {
		if cache = readIfThere(filepath.Join(top, "CMakeCache.txt")); top == filepath.Dir(top) {
			break
		}
	}
	b := &cmakeBuild{dir: dir, config: config, project: valueIn(cache, `CMAKE_PROJECT_NAME:\w+=`), lacksInterpreterCache: map[string]bool{}}
	b.configs = strings.FieldsFunc(valueIn(cache, `CMAKE_CONFIGURATION_TYPES:\w+=`), func(r rune) bool { return r == ';' })

	// The ctest in PATH may be older than the cmake that wrote the build.
	if b.ctest = valueIn(cache, `CMAKE_CTEST_COMMAND:\w+=`); !isRegular(b.ctest) {
		found, _ := exec.LookPath("ctest")
		b.ctest = cmp.Or(found, "ctest")
	}

	settings := cmp.Or(readIfThere(filepath.Join(dir, "CTestConfiguration.ini")), readIfThere(filepath.Join(dir, "DartConfiguration.tcl")))
	whole, _, _ := strings.Cut(valueIn(settings, "TimeOut:"), ".")
	if limit, _ := strconv.Atoi(whole); limit > 0 {
		b.timeout = seconds(float64(limit))
	}

	b.scanScripts()
	return b
}

// scanScripts looks through the scripts that ctest reads, for what its list does not
// show. It follows them as CMake writes them, and evaluates nothing.
func (b *cmakeBuild) scanScripts() {
	includes := regexp.MustCompile(`(?m)^\s*(subdirs|include)\("([^"$\n]+)"\)`)
	unsupported := regexp.MustCompile(`(?m)^\s*(?i:set|unset|list)\s*\(\s*(?:APPEND\s+)?(CTEST_CUSTOM_(?:PRE|POST)_TEST\b|ENV\{[^}\n]*\})`)
	type script struct{ dir, name string }
	queue := []script{{b.dir, "CTestCustom.cmake"}, {b.dir, "CTestCustom.ctest"}, {b.dir, cTestFileName}}
	seen := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		dir := queue[0].dir
		file := resolveLinks(joinIfRelative(dir, queue[0].name))
		if seen[file] {
			continue
		}
		seen[file] = true
		text := readIfThere(file)
		b.needsConfig = b.needsConfig || strings.Contains(text, " NOT_AVAILABLE)")
		for _, match := range includes.FindAllStringSubmatch(text, -1) {
			if match[1] == "subdirs" {
				queue = append(queue, script{joinIfRelative(dir, match[2]), cTestFileName})
			} else {
				queue = append(queue, script{dir, match[2]})
			}
		}
		for _, match := range unsupported.FindAllStringSubmatch(text, -1) {
			warning := match[1] + " is run when the tests are listed, and not around them"
			if strings.HasPrefix(match[1], "ENV") {
				warning = "the change to " + match[1] + " does not reach the tests"
			}
			if !seen[warning] {
				seen[warning], b.warnings = true, append(b.warnings, file+": "+warning)
			}
		}
	}
}

func (b *cmakeBuild) checkConfig() error {
	isChosen := func(config string) bool { return strings.EqualFold(config, b.config) }
	if !b.needsConfig || slices.ContainsFunc(b.configs, isChosen) || len(b.configs) == 0 && b.config != "" {
		return nil
	}
	return fmt.Errorf("its tests depend on the configuration; choose one with --build-config %s", cmp.Or(strings.Join(b.configs, ", "), "NAME"))
}

func (b *cmakeBuild) configArgs() []string {
	if b.config == "" {
		return nil
	}
	return []string{"-C", b.config}
}

// valueIn returns the rest of the last line that starts with a match of key.
func valueIn(text, key string) (value string) {
	for _, match := range regexp.MustCompile(`(?m)^`+key+`(.*)`).FindAllStringSubmatch(text, -1) {
		value = strings.TrimSpace(match[1])
	}
	return value
}

// readIfThere leaves it to ctest to complain of a file that it cannot read.
func readIfThere(path string) string {
	if !isRegular(path) {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data)
}
