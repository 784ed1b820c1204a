package luafile

import (
	"sort"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// tableFunctions replace the library's, which differ from Lua 5.2's: it has no
// pack or unpack, its sort includes removed elements, its insert and remove check
// no bounds, and its concat overflows the stack on a long list.
func (e *evaluation) tableFunctions() map[string]lua.LGFunction {
	return map[string]lua.LGFunction{
		"concat": e.concat, "insert": insert, "pack": pack, "remove": remove, "sort": sortTable, "unpack": unpack,
	}
}

func element(table *lua.LTable, i int) lua.LValue { return table.RawGet(lua.LNumber(i)) }

func (e *evaluation) concat(state *lua.LState) int {
	table, separator := state.CheckTable(1), optionalTextArgument(state, 2)
	first, last := integerArgument(state, 3, 1), integerArgument(state, 4, table.Len())
	var joined strings.Builder
	for i := first; i <= last; i++ {
		text, ok := asText(element(table, i))
		if !ok {
			fail(state, "invalid value (%v) at index %d in table for 'concat'", element(table, i).Type(), i)
		}
		e.checkStringSize(float64(joined.Len() + len(text)))
		joined.WriteString(text)
		if i < last {
			joined.WriteString(separator)
		}
	}
	return push(state, lua.LString(joined.String()))
}

func insert(state *lua.LState) int {
	table := state.CheckTable(1)
	end := table.Len() + 1
	place := end
	switch state.GetTop() {
	case 2:
	case 3:
		if place = integerArgument(state, 2, 0); place < 1 || place > end {
			state.ArgError(2, "position out of bounds")
		}
	default:
		fail(state, "wrong number of arguments to 'insert'")
	}
	for i := end; i > place; i-- {
		table.RawSetInt(i, element(table, i-1))
	}
	table.RawSetInt(place, state.Get(-1))
	return 0
}

func remove(state *lua.LState) int {
	table := state.CheckTable(1)
	size := table.Len()
	place := integerArgument(state, 2, size)
	switch {
	case place == size+1 || size == 0 && place == 0:
		return push(state, lua.LNil)
	case place < 1 || place > size:
		state.ArgError(2, "position out of bounds")
	}
	return push(state, table.Remove(place))
}

func pack(state *lua.LState) int {
	table := tableOf(state, "n", lua.LNumber(state.GetTop()))
	for i := range state.GetTop() {
		table.RawSetInt(i+1, state.Get(i+1))
	}
	return push(state, table)
}

func unpack(state *lua.LState) int {
	table := state.CheckTable(1)
	first, last := integerArgument(state, 2, 1), integerArgument(state, 3, table.Len())
	for i := first; i <= last; i++ {
		state.Push(element(table, i))
	}
	return max(last-first+1, 0)
}

func sortTable(state *lua.LState) int {
	table, before := state.CheckTable(1), state.OptFunction(2, nil)
	values := make([]lua.LValue, table.Len())
	for i := range values {
		values[i] = element(table, i+1)
	}
	sort.Slice(values, func(i, j int) bool {
		if before == nil {
			return state.LessThan(values[i], values[j])
		}
		push(state, before, values[i], values[j])
		state.Call(2, 1)
		defer state.Pop(1)
		return state.ToBool(-1)
	})
	for i, value := range values {
		table.RawSetInt(i+1, value)
	}
	return 0
}
