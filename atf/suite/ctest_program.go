package suite

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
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

// program returns all of a test's program but its ID, and the IDs of those that go before it.
func (b *cmakeBuild) program(t cTest) *model.Program {
	p := &model.Program{
		Suite: cmp.Or(b.project, looseSuite), Interface: model.Plain, Dir: from(b.dir, t.dir), CTest: &t.judged, Sharing: t.sharing,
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
	for i, file := range t.judged.RequiredFiles {
		t.judged.RequiredFiles[i] = from(p.Dir, file)
	}
	switch {
	case t.judged.Disabled:
		p.Sharing, p.Metadata.Exclusive = model.Sharing{}, false
	case len(t.command) == 0 && len(t.depends) > 0, t.isGarbled():
		b.runByCTest(p, t.name)
	case len(t.command) == 0:
		t.judged.Problem = "ctest does not find its command; has it been built?"
	default:
		p.Path, p.Args = from(p.Dir, t.command[0]), t.command[1:]
		if b.lacksInterpreter(p.Path) {
			p.Path, p.Args = "/bin/sh", t.command
		}
		if err := b.setEnvironment(p, t); err != nil {
			t.judged.Problem = err.Error()
		}
	}
	return p
}

// isGarbled reports whether ctest may have replaced bytes that JSON cannot hold.
func (t cTest) isGarbled() bool {
	texts := slices.Concat(t.command, t.environment, t.modifications, t.judged.Skip, t.judged.Pass, t.judged.Fail)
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
	lacks, known := b.bareScripts[path]
	if info, err := os.Stat(path); !known && err == nil && info.Mode()&0o111 != 0 && runtime.GOOS != "windows" {
		head, _ := shebang.Head(path)
		lacks = len(head) > 0 && bytes.IndexByte(head, 0) < 0 && !shebang.Parse(string(head)).Script
		b.bareScripts[path] = lacks
	}
	return lacks
}

// setEnvironment applies ENVIRONMENT, and then ENVIRONMENT_MODIFICATION.
func (b *cmakeBuild) setEnvironment(p *model.Program, t cTest) error {
	given := variableChanges{"CTEST_INTERACTIVE_DEBUG_MODE": new("1")}
	if b.config != "" {
		given["CMAKE_CONFIG_TYPE"] = &b.config
	}
	for _, entry := range t.environment {
		if name, value, found := cutVariable(entry); found {
			given[name] = &value
		} else {
			given[name] = nil
		}
	}
	changes := maps.Clone(given)
	for _, entry := range t.modifications {
		if !changes.modify(entry, given) {
			// The value is left out, since the reason is stored and it may be a secret.
			operation, _, _ := strings.Cut(entry, ":")
			return fmt.Errorf("ENVIRONMENT_MODIFICATION %q: want NAME=OPERATION:VALUE, with an operation that CMake 3.22 has", operation)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if value := changes[name]; value != nil {
			p.Env = append(p.Env, name+"="+*value)
		} else {
			p.Unset = append(p.Unset, name)
		}
	}
	return nil
}

// variableChanges holds the new values of variables, and nil for those to unset.
type variableChanges map[string]*string

// modify applies one NAME=OPERATION:VALUE, and reports whether it is well formed.
func (c variableChanges) modify(entry string, given variableChanges) bool {
	name, rest, _ := cutVariable(entry)
	operation, value, ok := strings.Cut(rest, ":")
	old := os.Getenv(name)
	if changed, found := c[name]; found {
		old = *cmp.Or(changed, new(""))
	}
	separator := ""
	switch {
	case old != "" && strings.HasPrefix(operation, "path_list_"):
		separator = string(filepath.ListSeparator)
	case old != "" && strings.HasPrefix(operation, "cmake_list_"):
		separator = ";"
	}
	switch operation {
	case "reset":
		delete(c, name)
		if first, found := given[name]; found {
			c[name] = first
		}
	case "set":
		c[name] = &value
	case "unset":
		c[name] = nil
	case "string_append", "path_list_append", "cmake_list_append":
		c[name] = new(old + separator + value)
	case "string_prepend", "path_list_prepend", "cmake_list_prepend":
		c[name] = new(value + separator + old)
	default:
		return false
	}
	return ok
}

func cutVariable(entry string) (name, value string, found bool) {
	name, value, found = strings.Cut(entry, "=")
	if runtime.GOOS == "windows" { // which ignores a name's case
		name = strings.ToUpper(name)
	}
	return name, value, found
}

// from returns path as a process in dir would find it.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.FromSlash(path)
	}
	return join(dir, path)
}

// seconds keeps a huge limit from overflowing, and a tiny one from becoming none.
func seconds(n float64) time.Duration {
	return time.Duration(math.Ceil(min(n, 1<<32) * float64(time.Second)))
}

func escapeGlob(name string) string {
	return strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", `\`, `\\`).Replace(name)
}
