package luafile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// locateError turns whatever was raised into a message with a file and a line.
func locateError(state *lua.LState) int {
	message := "error raised with a " + state.Get(1).Type().String() + " value"
	if lua.LVCanConvToString(state.Get(1)) {
		message = state.Get(1).String()
	}
	return push(state, lua.LString(withPosition(message, position(state))))
}

// explainNil gives nil a metatable, so that calling or indexing an undefined
// name raises an error that says what is missing.
func explainNil(state *lua.LState) {
	state.SetMetatable(lua.LNil, state.SetFuncs(state.NewTable(), map[string]lua.LGFunction{
		"__call": func(state *lua.LState) int {
			frame, _ := state.GetStack(0)
			_, _ = state.GetInfo("n", frame, lua.LNil)
			if frame.Name != "" && isWordByte(frame.Name[0]) { // The library's placeholders start with punctuation.
				fail(state, "there is no function '%s'", frame.Name)
			}
			fail(state, "attempt to call a non-function object")
			return 0
		},
		"__index": func(state *lua.LState) int {
			key, hint := state.Get(2).String(), ""
			if slices.Contains([]string{"getenv", "execute", "open", "popen", "lines", "write", "floor", "min", "max"}, key) {
				hint = "; as in kyua, there is no io, os or math library"
			}
			fail(state, "attempt to index a non-table object(nil) with key '%s'%s", key, hint)
			return 0
		},
	}))
}

// getMetatable is Lua's getmetatable. It hides the one that explainNil sets.
func getMetatable(state *lua.LState) int {
	if state.CheckAny(1) == lua.LNil {
		return push(state, lua.LNil)
	}
	return push(state, state.GetMetatable(state.Get(1)))
}

// luaFrame finds the innermost function written in Lua, at or above a level of the stack.
func luaFrame(state *lua.LState, level int) (*lua.Debug, *lua.FunctionProto) {
	for ; level <= maxCalls; level++ {
		frame, ok := state.GetStack(level)
		if !ok {
			break
		}
		value, _ := state.GetInfo("Slf", frame, lua.LNil)
		if function, ok := value.(*lua.LFunction); ok && !function.IsG {
			return frame, function.Proto
		}
	}
	return nil, nil
}

// withPosition starts a message with where, unless it already starts with
// "FILE:LINE: ". A Lua error is a plain string, so only its text can show that.
func withPosition(message, where string) string {
	const maxLength = 16 << 10
	if len(message) > maxLength {
		message = message[:maxLength] + "..."
	}
	before, _, _ := strings.Cut(message, ": ")
	if file := strings.TrimRight(before, digits); file != before && strings.HasSuffix(file, ":") {
		return message
	}
	return where + ": " + strings.TrimSpace(message)
}

// position returns the file and line that the interpreter has reached.
func position(state *lua.LState) string {
	for ; state != nil; state = state.G.MainThread {
		if frame, proto := luaFrame(state, 0); proto != nil {
			return fmt.Sprintf("%s:%d", frame.Source, frame.CurrentLine)
		}
		if state == state.G.MainThread {
			break
		}
	}
	return "?"
}

// fail raises a Lua error at the current line.
func fail(state *lua.LState, format string, args ...any) {
	state.RaiseError("%s", fmt.Sprintf(format, args...))
}

// raise is Lua's error.
func raise(state *lua.LState) int {
	value := state.Get(1)
	if text, ok := value.(lua.LString); ok && integerArgument(state, 2, 1) > 0 {
		if frame, proto := luaFrame(state, integerArgument(state, 2, 1)); proto != nil {
			value = lua.LString(fmt.Sprintf("%s:%d: %s", frame.Source, frame.CurrentLine, string(text)))
		}
	}
	state.Error(value, 0)
	return 0
}

func assert(state *lua.LState) int {
	if !state.ToBool(1) {
		fail(state, "%s", state.OptString(2, "assertion failed!"))
	}
	return state.GetTop()
}

func (e *evaluation) pcall(state *lua.LState) int {
	state.CheckAny(1)
	results, ok := e.protected(state)
	return push(state, lua.LBool(ok)) + push(state, results...)
}

func (e *evaluation) xpcall(state *lua.LState) int {
	handler := state.CheckFunction(2)
	state.Remove(2)
	results, ok := e.protected(state)
	if ok {
		return push(state, lua.LTrue) + push(state, results...)
	}
	push(state, lua.LFalse, handler, results[0])
	state.Call(1, 1)
	return 2
}

// protected calls the first argument with the others, and returns its results
// or what it raised. The call runs in a separate Lua thread, because on an error
// the library closes all of a thread's upvalues, and the caller's closures would
// no longer share their variables.
func (e *evaluation) protected(state *lua.LState) (results []lua.LValue, ok bool) {
	const maxDepth = 200
	if e.pcallDepth >= maxDepth {
		fail(state, "stack overflow")
	}
	e.charge(pcallCost)
	thread := e.pcallThreads[state]
	if thread == nil {
		var cancel func()
		thread, cancel = state.NewThread()
		cancel()
		thread.SetContext(state.Context())
		e.pcallThreads[state] = thread
	}
	defer thread.SetTop(0)
	for i := range state.GetTop() {
		thread.Push(state.Get(i + 1))
	}

	e.state, e.pcallDepth = thread, e.pcallDepth+1
	err := thread.PCall(state.GetTop()-1, lua.MultRet, nil)
	e.state, e.pcallDepth = state, e.pcallDepth-1
	if raised, ok := errors.AsType[*lua.ApiError](err); ok {
		return []lua.LValue{raised.Object}, false
	}
	for i := range thread.GetTop() {
		results = append(results, thread.Get(i+1))
	}
	return results, true
}

// pcallCost is how many instructions take about as long as catching an error.
const pcallCost = 100
