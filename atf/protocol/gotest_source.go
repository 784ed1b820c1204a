package protocol

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// maxSourceSize is how much of a source file is read.
const maxSourceSize = 4 << 20

// A goSource finds the source of a test binary: where it was built, or else in dir.
type goSource struct {
	program, dir string
	// builtFrom holds the paths that the binary names. It is nil until it is needed.
	builtFrom map[string]bool
	// calls holds the kind of call on each line, by the name that messages give the file.
	calls map[string][]goCall
}

func newGoSource(p *model.Program) *goSource {
	if p.Package != nil {
		return &goSource{program: p.Path, dir: p.Package.SourceDir}
	}
	return &goSource{program: p.Path, dir: filepath.Dir(p.Path)}
}

func (s *goSource) callAt(file string, line int) goCall {
	if s.calls == nil {
		s.builtFrom, s.calls = goSourcePaths(s.program), map[string][]goCall{}
	}
	calls, known := s.calls[file]
	if !known {
		calls = readGoCalls(s.find(file))
		s.calls[file] = calls
	}
	if line < 1 || line > len(calls) {
		return goUnknownCall
	}
	return calls[line-1]
}

// find returns "" if the binary was built from several files of that name.
func (s *goSource) find(file string) string {
	var found string
	for built := range s.builtFrom {
		if built == file || path.Base(built) == file {
			if found != "" {
				return ""
			}
			found = built
		}
	}
	if _, err := os.Stat(found); err == nil && filepath.IsAbs(found) {
		return found
	}
	return filepath.Join(s.dir, path.Base(file))
}

func readGoCalls(file string) (calls []goCall) {
	f := openRegular(file)
	if f == nil {
		return nil
	}
	defer f.Close()
	for lines := newLineReader(io.LimitReader(f, maxSourceSize)); lines.next(); {
		calls = append(calls, goCallIn(string(lines.line())))
	}
	return calls
}

// goCallIn knows the kind only of a line that has one kind of call. An error's Error()
// and fmt.Errorf fail no test.
func goCallIn(line string) goCall {
	line = strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(line), ".Error()", ""), "fmt.Errorf(", "")
	has := func(method string) bool {
		return strings.Contains(line, "."+method+"(") || strings.Contains(line, "."+method+"f(")
	}
	asserts := strings.HasPrefix(line, "assert.") || strings.HasPrefix(line, "require.")
	switch logs, fails, skips := has("Log"), has("Error") || has("Fatal") || asserts, has("Skip"); {
	case logs && !fails && !skips:
		return goLogCall
	case fails && !logs && !skips:
		return goFailureCall
	case skips && !logs && !fails:
		return goSkipCall
	}
	return goUnknownCall
}
