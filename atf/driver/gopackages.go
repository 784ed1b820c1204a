package driver

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/gotool"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/internal/setting"
	"github.com/atfrun/atfrun/killtree"
)

// A goPattern is the part of a filter before its colon, if that may name Go packages.
type goPattern struct {
	text string
	// pattern is what the go command is asked.
	pattern string
	// isGuess says that it counts only if the go command finds a package, since it could also
	// be a misspelt command or program.
	isGuess bool
}

// suiteOfGoPackages returns the suite for a directory that has no suite file, or nil if no
// filter is a pattern of Go packages.
func (s *Settings) suiteOfGoPackages(ctx context.Context) (*suite.Suite, error) {
	loaded, err := suite.FromPrograms(nil, nil)
	if err != nil {
		return nil, err
	}
	if isGo, err := s.addGoPackages(ctx, loaded); !isGo || err != nil {
		return nil, err
	}
	return loaded, addUnlisted(loaded, s.Filters)
}

// addGoPackages adds to loaded the Go packages that the filters name. It reports whether
// any filter was taken for a pattern of packages.
func (s *Settings) addGoPackages(ctx context.Context, loaded *suite.Suite) (bool, error) {
	isOfSuite, hasSuite := loaded.NameLookup(), len(loaded.Programs) > 0
	isUnclaimed := func(word string) bool { return !isOfSuite(word) && !isFile(word) && !isSuite(word) }
	words := goPatterns(s.Filters, isUnclaimed)
	if len(words) == 0 {
		return false, nil
	}
	var patterns []string
	for _, word := range words {
		patterns = append(patterns, word.pattern)
	}
	output := func(cmd *exec.Cmd) ([]byte, error) { return runGoCommand(ctx, cmd) }
	isGo := slices.ContainsFunc(words, func(word goPattern) bool { return !word.isGuess })
	packages, err := gotool.List(output, s.GoFlags, patterns)
	if err != nil && (isGo || ctx.Err() != nil) {
		return false, err
	}
	var env []string
	for _, p := range packages {
		var matched []string
		for _, word := range words {
			// Beside a suite, "time" or "all" is likelier a mistake than a wish to test Go's library.
			isFound := p.Dir != "" && (!hasSuite || p.ImportPath == word.pattern && !p.Standard)
			if slices.Contains(p.Match, word.pattern) && (isFound || !word.isGuess) {
				matched = append(matched, word.text)
			}
		}
		if len(matched) == 0 && (p.Error == nil || len(p.Match) > 0) {
			continue
		}
		if isGo = true; env == nil {
			if env, err = gotool.Environment(output); err != nil {
				return false, err
			}
		}
		loaded.AddGoPackage(model.GoPackage{ImportPath: p.ImportPath, SourceDir: p.Dir, Env: env, Failure: p.Failure()}, matched, isUnclaimed)
	}
	return isGo, nil
}

func goPatterns(filters []string, isUnclaimed func(string) bool) (words []goPattern) {
	seen := map[string]bool{}
	for _, filter := range filters {
		text, _ := suite.SplitPattern(filter)
		// Windows would take "DIR/..." for DIR itself.
		if seen[text] || text == "" || filepath.Base(text) != "..." && !isUnclaimed(text) {
			continue
		}
		seen[text] = true
		word := goPattern{text: filepath.ToSlash(text), pattern: path.Clean(filepath.ToSlash(text))}
		top, _, isWild := strings.Cut(word.pattern, "...")
		isLocal := gotool.HasGoFiles(text) || isWild && (isPath(text) || isDir(top))
		word.isGuess = !isLocal && !isWild
		if !isLocal && (isPath(text) || !isImportPath(text)) || word.isGuess && !isInGoModule() {
			continue
		}
		if filepath.IsAbs(text) {
			word.pattern = filepath.Clean(text)
		} else if isLocal && word.pattern != "." {
			word.pattern = "./" + word.pattern
		}
		words = append(words, word)
	}
	return words
}

// checkGoArgs refuses, before anything is built, arguments that would break every Go test.
func checkGoArgs(source *Source) error {
	isGo := func(p *model.Program) bool { return p.Interface == model.GoTest }
	if err := protocol.CheckArgs(&model.Program{Interface: model.GoTest, Args: source.Settings.Args}); err != nil && slices.ContainsFunc(source.Suite.Programs, isGo) {
		return setting.Errorf("%w", err)
	}
	return nil
}

// isImportPath is false of a glob, and of what the go command would take for a flag or a version.
func isImportPath(word string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~+/"
	return strings.Trim(word, allowed) == "" && !strings.HasPrefix(word, "-")
}

func isInGoModule() bool { return goModuleTop() != "" }

func goModuleTop() string { return nearestWith(".", "go.mod", "go.work") }

// runGoCommand runs the go command, which may fetch modules, as a tree that ends with ctx or
// with this process. It returns the command's stdout.
func runGoCommand(ctx context.Context, cmd *exec.Cmd) ([]byte, error) {
	name := strings.Join(cmd.Args[:2], " ")
	var stderr bytes.Buffer
	bound := killtree.Command(ctx, cmd.Args[0], cmd.Args[1:]...)
	bound.Env, bound.Stderr = cmd.Env, &stderr
	stdout, err := killtree.Output(bound)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, fmt.Errorf("%s: %w%s", name, err, strings.TrimRight("\n"+stderr.String(), "\n"))
	}
	return stdout, nil
}
