package luafile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/atfrun/atfrun/atf/internal/textfile"
)

// openLibraries provides what kyua does: Lua 5.2's base, string and table
// libraries. It keeps only the library's functions that are named here, so that
// one added in a later release cannot let a Kyuafile write files or start processes.
func (e *evaluation) openLibraries(state *lua.LState) {
	for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenString, lua.OpenTable} {
		state.Push(state.NewFunction(open))
		state.Call(0, 0)
	}
	globals := state.G.Global
	replaceFunctions(state, globals,
		"_G ipairs next pairs rawequal rawget rawset select setmetatable string table type",
		map[string]lua.LGFunction{
			"collectgarbage": func(state *lua.LState) int { return push(state, lua.LNumber(0)) },
			"dofile":         e.doFile,
			"getmetatable":   getMetatable,
			"load":           e.load,
			"loadfile":       e.loadFile,
			"loadstring":     e.load,
			"print":          e.print,
			"rawlen":         rawLen,
			"tonumber":       toNumber,
			"tostring":       func(state *lua.LState) int { return push(state, lua.LString(toString(state, state.CheckAny(1)))) },
			"unpack":         unpack,
			"xpcall":         e.xpcall,
			"pcall":          e.pcall,
			"error":          raise,
			"assert":         assert,
		})
	globals.RawSetString("_VERSION", lua.LString("Lua 5.2"))
	for _, name := range []string{"pairs", "ipairs"} {
		globals.RawSetString(name, state.NewFunction(withMetamethod("__"+name, globals.RawGetString(name))))
	}
	if library, ok := globals.RawGetString("string").(*lua.LTable); ok {
		replaceFunctions(state, library, "char len reverse sub", e.stringFunctions())
		state.SetMetatable(lua.LString(""), tableOf(state, "__index", library))
	}
	if library, ok := globals.RawGetString("table").(*lua.LTable); ok {
		replaceFunctions(state, library, "maxn", e.tableFunctions())
	}
}

// replaceFunctions removes every name from library except those in keep, and adds functions.
func replaceFunctions(state *lua.LState, library *lua.LTable, keep string, functions map[string]lua.LGFunction) {
	kept := strings.Fields(keep)
	for name, _ := library.Next(lua.LNil); name != lua.LNil; name, _ = library.Next(name) {
		if !slices.Contains(kept, name.String()) {
			library.RawSet(name, lua.LNil)
		}
	}
	state.SetFuncs(library, functions)
}

func tableOf(state *lua.LState, key string, value lua.LValue) *lua.LTable {
	table := state.NewTable()
	table.RawSetString(key, value)
	return table
}

func withMetamethod(event string, fallback lua.LValue) lua.LGFunction {
	return func(state *lua.LState) int {
		function := state.GetMetaField(state.CheckAny(1), event)
		if function == lua.LNil {
			function = fallback
		}
		push(state, function, state.Get(1))
		state.Call(1, 3)
		return 3
	}
}

func (e *evaluation) print(state *lua.LState) int {
	words := make([]string, state.GetTop())
	size := len(e.result.Printed)
	for i := range words {
		words[i] = toString(state, state.Get(i+1))
		size += len(words[i])
	}
	if size >= maxPrinted {
		e.abort("printed more than %d MiB; does a loop never end?", maxPrinted>>20)
	}
	e.result.Printed = fmt.Appendln(e.result.Printed, strings.Join(words, "\t"))
	return 0
}

// pushChunk compiles text and pushes the function, or nil and a message. If
// argument number env is a table, it becomes the function's globals.
func (e *evaluation) pushChunk(state *lua.LState, name, text string, env int) int {
	proto, err := compile(name, text)
	if err != nil {
		return push(state, lua.LNil, lua.LString(err.Error()))
	}
	table, _ := state.Get(env).(*lua.LTable)
	return push(state, e.instantiate(state, proto, cmp.Or(table, state.G.Global)))
}

func (e *evaluation) load(state *lua.LState) int {
	text, ok := asText(state.Get(1))
	if !ok {
		var pieces strings.Builder
		for reader := state.CheckFunction(1); ; state.Pop(1) {
			state.Push(reader)
			state.Call(0, 1)
			piece, _ := asText(state.Get(-1))
			if piece == "" {
				state.Pop(1)
				break
			}
			e.checkStringSize(float64(pieces.Len() + len(piece)))
			pieces.WriteString(piece)
		}
		text = pieces.String()
	}
	name := strings.TrimLeft(state.OptString(2, position(state)+": [string]"), "=@")
	return e.pushChunk(state, name, text, 4)
}

// loadFile, like Lua's own, takes a path relative to the process's directory.
func (e *evaluation) loadFile(state *lua.LState) int {
	path := state.CheckString(1)
	text, err := textfile.ReadRegular(path)
	if err != nil {
		return push(state, lua.LNil, lua.LString("cannot open "+err.Error()))
	}
	return e.pushChunk(state, path, text, 3)
}

func (e *evaluation) doFile(state *lua.LState) int {
	state.SetTop(1)
	if e.loadFile(state) != 1 {
		fail(state, "%v", state.Get(-1))
	}
	state.Call(0, lua.MultRet)
	return state.GetTop() - 1
}

func rawLen(state *lua.LState) int {
	if text, ok := state.Get(1).(lua.LString); ok {
		return push(state, lua.LNumber(len(text)))
	}
	return push(state, lua.LNumber(state.CheckTable(1).Len()))
}

func toNumber(state *lua.LState) int {
	if state.Get(2) == lua.LNil {
		if number, ok := asNumber(state.CheckAny(1)); ok {
			return push(state, lua.LNumber(number))
		}
	} else if number, err := strconv.ParseInt(strings.Trim(state.CheckString(1), blanks), state.CheckInt(2), 64); err == nil {
		return push(state, lua.LNumber(number))
	}
	return push(state, lua.LNil)
}
