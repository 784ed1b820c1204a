package suite

import (
	"bytes"
	"cmp"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/shebang"
)

// program returns a test's program. The caller sets its ID and Sharing.After.
func (b *cmakeBuild) program(t cTest) *model.Program {
	p := &model.Program{
		Suite: cmp.Or(b.project, defaultSuite), Interface: model.Plain, Dir: joinIfRelative(b.dir, t.dir), CTest: &t.rules, Sharing: t.sharing,
		Metadata: model.Metadata{Timeout: new(b.timeout), Exclusive: t.serial},
	}
	if t.timeout != nil && *t.timeout >= 0 {
		p.Metadata.Timeout = new(seconds(*t.timeout))
	}
	if len(t.labels) > 0 {
		p.Metadata.Custom = map[string]string{"labels": strings.Join(t.labels, ";")}
	}
	for _, file := range t.attached {
		p.Attach = append(p.Attach, escapeGlob(filepath.ToSlash(file)))
	}
	for i, file := range t.rules.RequiredFiles {
		t.rules.RequiredFiles[i] = joinIfRelative(p.Dir, file)
	}
	switch {
	case t.rules.Disabled:
		p.Sharing, p.Metadata.Exclusive = model.Sharing{}, false
	case len(t.command) == 0 && len(t.depends) > 0, t.isGarbled():
		b.runByCTest(p, t.name)
	case len(t.command) == 0:
		t.rules.Problem = "ctest does not find its command; has it been built?"
	default:
		p.Path, p.Args = joinIfRelative(p.Dir, t.command[0]), t.command[1:]
		if b.lacksInterpreter(p.Path) {
			p.Path, p.Args = "/bin/sh", t.command
		}
		if err := b.setEnvironment(p, t); err != nil {
			t.rules.Problem = err.Error()
		}
	}
	return p
}

// isGarbled reports whether ctest's list may have U+FFFD in place of bytes that are not UTF-8.
func (t cTest) isGarbled() bool {
	texts := slices.Concat(t.command, t.environment, t.modifications, t.rules.Skip, t.rules.Pass, t.rules.Fail)
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, "\uFFFD") })
}

// runByCTest leaves it to ctest to start and judge a test that its list does not describe.
// The list lacks even the arguments of a program that an earlier test is still to build.
func (b *cmakeBuild) runByCTest(p *model.Program, name string) {
	// ctest may have dropped bytes after one that it replaced.
	start, _, garbled := strings.Cut(regexp.QuoteMeta(name), "\uFFFD")
	if !garbled {
		start += "$"
	}
	p.Path, p.Dir = b.ctest, b.dir
	p.Args = append(b.configArgs(), "-R", "^"+start, "-FA", ".*", "--output-on-failure", "--no-tests=error")
	p.CTest = &model.CTest{Delegated: true}
}

// lacksInterpreter reports whether a file is a script with no #! line. ctest gives it to the shell.
func (b *cmakeBuild) lacksInterpreter(path string) bool {
	lacks, known := b.lacksInterpreterCache[path]
	if info, err := os.Stat(path); !known && err == nil && info.Mode()&0o111 != 0 && runtime.GOOS != "windows" {
		head, _ := shebang.Head(path)
		lacks = len(head) > 0 && bytes.IndexByte(head, 0) < 0 && !shebang.Parse(string(head)).Script
		b.lacksInterpreterCache[path] = lacks
	}
	return lacks
}

// seconds keeps a huge limit from overflowing, and a tiny one from becoming none.
func seconds(n float64) time.Duration {
	return time.Duration(math.Ceil(min(n, 1<<32) * float64(time.Second)))
}

func escapeGlob(name string) string {
	return strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", `\`, `\\`).Replace(name)
}
