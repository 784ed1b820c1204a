package luafile

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/atfrun/atfrun/atf/internal/textfile"
	"github.com/atfrun/atfrun/atf/model"
)

const programSuffix = "_test_program"

// A kyuafile is one file while it is being evaluated.
type kyuafile struct {
	*evaluation
	// path is how this process reaches the file, with forward slashes.
	path string
	// idPrefix is this file's directory relative to the top file's, with a final slash, or empty.
	idPrefix string

	hasSyntax, hasSuite bool
	suite               string
}

// runKyuafile evaluates the file at path. fromTop is its path relative to the top file's directory.
func (e *evaluation) runKyuafile(path, fromTop, text string) error {
	k := &kyuafile{evaluation: e, path: filepath.ToSlash(path), idPrefix: dirname(fromTop) + "/"}
	if k.idPrefix == "./" {
		k.idPrefix = ""
	}
	e.loading = append(e.loading, Identity(path))
	defer func() { e.loading = e.loading[:len(e.loading)-1] }()

	if err := e.execute(path, text, k.setGlobals); err != nil {
		return err
	}
	if !k.hasSyntax {
		return fmt.Errorf("%s:1: syntax() never called; start the file with syntax(2)", path)
	}
	return nil
}

// Identity returns a string that is equal for two paths of the same suite
// file. One file linked into two directories is two suite files.
func Identity(path string) string {
	dir, name := filepath.Split(absolute(path))
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Join(dir, name)
}

func (k *kyuafile) setGlobals(state *lua.LState) {
	k.openLibraries(state)
	k.openFS(state)
	state.Register("syntax", func(state *lua.LState) int {
		if k.hasSyntax {
			fail(state, "Can only call syntax() once")
		}
		k.hasSyntax = true
		checkSyntax(state, "kyuafile")
		return 0
	})
	state.Register("test_suite", k.testSuite)
	state.Register("include", k.include)
	state.Register("current_kyuafile", func(state *lua.LState) int {
		return push(state, lua.LString(absolute(k.path)))
	})
	for _, kind := range model.Interfaces() {
		state.Register(kind.String()+programSuffix, func(state *lua.LState) int { return k.register(state, kind) })
	}
}

// checkSyntax accepts syntax(2) and its old form, syntax(format, 1).
func checkSyntax(state *lua.LState, format string) {
	version, ok := asNumber(state.Get(-1))
	switch {
	case !ok:
		fail(state, "Last argument to syntax must be a number; write syntax(2)")
	case wholeNumber(version) == "1" && state.GetTop() != 2:
		fail(state, "Version 1 files need two arguments to syntax(); write syntax(2)")
	case wholeNumber(version) == "1" && state.Get(1) != lua.LString(format):
		fail(state, "First argument to syntax must be '%s' for version 1 files", format)
	case wholeNumber(version) == "1":
	case state.GetTop() != 1:
		fail(state, "syntax() only takes one argument")
	case wholeNumber(version) != "2":
		fail(state, "Unsupported file version %s; write syntax(2)", wholeNumber(version))
	}
}

func (k *kyuafile) testSuite(state *lua.LState) int {
	if k.hasSuite {
		fail(state, "Can only call test_suite() once")
	}
	name, ok := asText(state.Get(-1))
	if !ok {
		fail(state, "test_suite() needs the suite's name as a string")
	}
	k.suite, k.hasSuite = name, true
	return 0
}

func (k *kyuafile) include(state *lua.LState) int {
	name := pathArgument(state, -1)
	path := k.resolve(name)
	text, err := textfile.ReadRegular(path)
	if err != nil {
		fail(state, "cannot include %v", err)
	}

	identity := Identity(path)
	k.visits[identity]++
	switch {
	case slices.Contains(k.loading, identity):
		k.abort("include cycle: %s is already being loaded", path)
	case len(k.loading) >= MaxDepth:
		k.abort("includes are nested more than %d deep", MaxDepth)
	case k.visits[identity] > MaxRepeats:
		k.abort("%s is included more than %d times", path, MaxRepeats)
	case k.visits[identity] == 1:
		k.extendDeadline(len(text))
	}

	fromTop := normalize(k.idPrefix + name)
	if isAbsolute(name) {
		fromTop = name
	}
	if err := k.runKyuafile(path, fromTop, text); err != nil {
		state.Error(lua.LString(fmt.Sprintf("%v (included from %s)", err, position(state))), 0)
	}
	return 0
}

// resolve returns the path of a file that is named relative to this one.
func (k *kyuafile) resolve(name string) string {
	if dir := dirname(k.path); dir != "." && !isAbsolute(name) {
		return joinPath(dir, name)
	}
	return name
}

func (k *kyuafile) register(state *lua.LState, kind model.Interface) int {
	table, ok := state.Get(-1).(*lua.LTable)
	if !ok {
		fail(state, "%[1]v%[2]s expects a table of properties as its single argument, as in %[1]v%[2]s{name=\"t\"}", kind, programSuffix)
	}
	name := k.programName(state, table)
	program := Program{
		Position: []byte(position(state)), Interface: kind, ID: []byte(k.idPrefix + name), Suite: []byte(k.suiteOf(state, table, name)),
	}
	for key, value := table.Next(lua.LNil); key != lua.LNil; key, value = table.Next(key) {
		property, ok := asText(key)
		if !ok {
			fail(state, "Found non-string metadata property name in test program '%s'", name)
		}
		if property == "name" || property == "test_suite" {
			continue
		}
		text, ok := propertyText(value)
		if !ok {
			fail(state, "Metadata property '%s' in test program '%s' cannot be converted to a string; write a list as one string with spaces", property, name)
		}
		k.addText("test programs", len(property)+len(text))
		program.Properties = append(program.Properties, Property{[]byte(property), []byte(text)})
	}
	k.addResult("test programs", len(program.Position)+len(program.ID)+len(program.Suite))
	k.result.Programs = append(k.result.Programs, program)
	return 0
}

func (k *kyuafile) programName(state *lua.LState, table *lua.LTable) string {
	name, ok := asText(state.GetField(table, "name"))
	if !ok {
		fail(state, "Test program name not defined or not a string")
	}
	name = checkPath(state, name)
	if strings.Contains(name, "/") {
		fail(state, "Test program '%s' cannot contain path components; include a Kyuafile in its directory", name)
	}
	if isAbsolute(k.idPrefix) {
		fail(state, "Test program '%s' is in a file that was included by an absolute path; include it by a relative one", name)
	}
	return name
}

func (k *kyuafile) suiteOf(state *lua.LState, table *lua.LTable, name string) string {
	override := state.GetField(table, "test_suite")
	suite, ok := asText(override)
	switch {
	case !ok && override != lua.LNil:
		fail(state, "Found non-string value in the test_suite property of test program '%s'", name)
	case suite != "":
		return suite
	case !k.hasSuite:
		fail(state, "No test suite defined in the Kyuafile and no override provided in the test_program definition; call test_suite(\"NAME\") first")
	}
	return k.suite
}

// propertyText converts a value as kyua does, which truncates a number to an
// integer, even one that is written as a string.
func propertyText(value lua.LValue) (string, bool) {
	if number, ok := asNumber(value); ok {
		return wholeNumber(number), true
	}
	if value.Type() == lua.LTBool {
		return value.String(), true
	}
	return asText(value)
}
