package protocol

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// goMessages are the messages of one test: the first few and the latest few. Its
// methods accept nil.
type goMessages struct {
	kept []goMessage
	// open says that the latest message began with a newline, as testify's do, so
	// that its text is in the lines that follow.
	open bool
}

func (m *goMessages) add(event goEvent) {
	switch {
	case m == nil:
	case event.action == goLog:
		if len(m.kept) == maxListed {
			m.kept = slices.Delete(m.kept, maxListed/2, maxListed/2+1)
		}
		m.kept, m.open = append(m.kept, event.message), event.message.text == ""
	case event.action == goLogMore && m.open:
		latest := &m.kept[len(m.kept)-1]
		latest.text = oneLine(latest.text + "\n" + strings.Join(strings.Fields(event.message.text), " "))
		m.open = len(latest.text) < maxExcerpt
	}
}

// likely returns the messages that may have come from that kind of call, the
// likeliest first. Go prints all kinds alike, so the test's source is asked. Where
// that does not tell, the message from furthest down the test's file is taken: a test
// ends at Fatal or Skip, and the cleanups that log afterwards were set up above it.
func (m *goMessages) likely(wanted goCall, source *goSource) []goMessage {
	if m == nil {
		return nil
	}
	if len(m.kept) == 1 && wanted == goSkipCall { // The usual skip is not worth reading the binary for.
		return m.kept
	}
	byCall := map[goCall][]goMessage{}
	for _, message := range m.kept {
		call := source.callAt(message.file, message.line)
		byCall[call] = append(byCall[call], message)
	}
	return append(byCall[wanted], furthestDownFirst(byCall[goUnknownCall])...)
}

func furthestDownFirst(candidates []goMessage) []goMessage {
	if len(candidates) == 0 {
		return nil
	}
	best := 0
	for i, message := range candidates {
		leader := candidates[best]
		if message.file == leader.file && message.line >= leader.line ||
			message.file != leader.file && (isGoTestFile(message.file) || !isGoTestFile(leader.file)) {
			best = i
		}
	}
	return slices.Concat(candidates[best:best+1], candidates[:best], candidates[best+1:])
}

func isGoTestFile(name string) bool { return strings.HasSuffix(name, "_test.go") }

// A goCall is the kind of call that printed a message.
type goCall uint8

const (
	// goUnknownCall is also that of a helper, which may do anything.
	goUnknownCall goCall = iota
	goLogCall
	goFailureCall
	goSkipCall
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
