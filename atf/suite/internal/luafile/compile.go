package luafile

import (
	"errors"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

// compile turns Lua 5.2 source into a function. An error starts with name and the line.
func compile(name, text string) (proto *lua.FunctionProto, err error) {
	// The library panics on some mistakes in the source.
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("%s: cannot be compiled: %v", name, panicked)
		}
	}()

	source, err := toLua51(name, text)
	if err != nil {
		return nil, err
	}
	chunk, err := parse.Parse(strings.NewReader(source), name)
	if parseErr, ok := errors.AsType[*parse.Error](err); ok {
		return nil, describeSyntaxError(name, text, parseErr)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}

	r := rewriter{varargs: true}
	chunk = r.block(chunk)
	if r.tooDeepLine != 0 {
		return nil, fmt.Errorf("%s:%d: nested more than %d levels deep", name, r.tooDeepLine, maxNesting)
	}
	proto, err = lua.Compile(bindConcatenation(chunk), name)
	if compileErr, ok := errors.AsType[*lua.CompileError](err); ok {
		// For a goto without a label, compileErr.Line is the end of the function.
		// The library gives the goto's own line only in the message.
		if message, line, ok := strings.Cut(compileErr.Message, " at line "); ok && strings.Trim(line, digits) == "" {
			return nil, fmt.Errorf("%s:%s: %s", name, line, message)
		}
		return nil, fmt.Errorf("%s:%d: %s", name, max(compileErr.Line, 1), compileErr.Message)
	}
	return proto, err
}

// instantiate returns the Lua function for a result of compile, with the given globals.
func (e *evaluation) instantiate(state *lua.LState, proto *lua.FunctionProto, globals *lua.LTable) lua.LValue {
	outer := state.NewFunctionFromProto(proto)
	outer.Env = globals
	push(state, outer, state.NewFunction(e.concatenate))
	state.Call(1, 1)
	defer state.Pop(1)
	return state.Get(-1)
}

func describeSyntaxError(name, text string, parseErr *parse.Error) error {
	message := strings.ToLower(strings.TrimSpace(parseErr.Message))
	if parseErr.Pos.Line == parse.EOF {
		line := strings.Count(strings.TrimRight(text, "\n"), "\n") + 1
		return fmt.Errorf("%s:%d: %s at the end of the file; is a bracket, a quote or an \"end\" missing?", name, line, message)
	}
	return fmt.Errorf("%s:%d: %s near %.40q", name, parseErr.Pos.Line, message, parseErr.Token)
}
