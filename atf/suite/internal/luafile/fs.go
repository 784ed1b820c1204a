package luafile

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"

	lua "github.com/yuin/gopher-lua"

	"github.com/atfrun/atfrun/atf/model"
)

func normalize(path string) string {
	path = filepath.ToSlash(path)
	volume := len(filepath.VolumeName(path))
	return path[:volume] + model.NormalizePath(path[volume:])
}

// joinPath avoids a leading "//", which on Windows would name a server.
func joinPath(dir, name string) string { return normalize(strings.TrimSuffix(dir, "/") + "/" + name) }

func isAbsolute(path string) bool { return strings.HasPrefix(path, "/") || filepath.IsAbs(path) }

func basename(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

func dirname(path string) string {
	slash := strings.LastIndexByte(path, '/')
	if slash < 0 {
		return "."
	}
	return normalize(path[:slash+1])
}

// absolute ignores $PWD, as kyua does.
func absolute(path string) string {
	if cwd, err := syscall.Getwd(); err == nil && !isAbsolute(path) {
		return joinPath(normalize(cwd), path)
	}
	return normalize(path)
}

func pathArgument(state *lua.LState, n int) string {
	path, ok := asText(state.Get(n))
	if !ok {
		fail(state, "Need a string parameter")
	}
	return checkPath(state, path)
}

func checkPath(state *lua.LState, path string) string {
	if path == "" {
		fail(state, "Invalid path '': Cannot be empty")
	}
	return normalize(path)
}

func (k *kyuafile) openFS(state *lua.LState) {
	state.SetGlobal("fs", state.SetFuncs(state.NewTable(), map[string]lua.LGFunction{
		"basename":    func(s *lua.LState) int { return push(s, lua.LString(basename(pathArgument(s, -1)))) },
		"dirname":     func(s *lua.LState) int { return push(s, lua.LString(dirname(pathArgument(s, -1)))) },
		"is_absolute": func(s *lua.LState) int { return push(s, lua.LBool(isAbsolute(pathArgument(s, -1)))) },
		"join":        join,
		"exists":      k.exists,
		"files":       k.listFiles,
	}))
}

func join(state *lua.LState) int {
	first, second := pathArgument(state, -2), pathArgument(state, -1)
	if isAbsolute(second) {
		fail(state, "Cannot join paths '%s' and '%s': Cannot concatenate a path to an absolute path", first, second)
	}
	return push(state, lua.LString(joinPath(first, second)))
}

// lookupCost is how many instructions take about as long as a stat of a file.
const lookupCost = 100

func (k *kyuafile) exists(state *lua.LState) int {
	k.charge(lookupCost)
	_, err := os.Stat(k.resolve(pathArgument(state, -1)))
	return push(state, lua.LBool(err == nil))
}

// listFiles yields sorted names, so that a suite has one order on every machine.
func (k *kyuafile) listFiles(state *lua.LState) int {
	entries, err := os.ReadDir(k.resolve(pathArgument(state, -1)))
	if err != nil {
		fail(state, "Failed to open directory: %v", err)
	}
	k.charge(lookupCost + len(entries)*lookupCost/4)
	names := []string{".", ".."}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return push(state, state.NewFunction(func(state *lua.LState) int {
		if len(names) == 0 {
			return push(state, lua.LNil)
		}
		name := names[0]
		names = names[1:]
		return push(state, lua.LString(name))
	}))
}
