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
	// The library reports some mistakes in the source by a panic of its own.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%s: cannot be compiled: %v", name, fault)
		}
	}()

	source, err := toLua51(name, text)
	if err != nil {
		return nil, err
	}
	chunk, err := parse.Parse(strings.NewReader(source), name)
	if mistake, ok := errors.AsType[*parse.Error](err); ok {
		return nil, describeSyntaxError(name, text, mistake)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}

	tree := reshaper{varargs: true}
	chunk = tree.block(chunk)
	if tree.tooDeep != 0 {
		return nil, fmt.Errorf("%s:%d: nested more than %d levels deep", name, tree.tooDeep, maxNesting)
	}
	proto, err = lua.Compile(enclose(chunk), name)
	if mistake, ok := errors.AsType[*lua.CompileError](err); ok {
		// For a goto without a label, mistake.Line is the end of the function.
		// The library gives the goto's own line only in the message.
		if message, line, ok := strings.Cut(mistake.Message, " at line "); ok && strings.Trim(line, digits) == "" {
			return nil, fmt.Errorf("%s:%s: %s", name, line, message)
		}
		return nil, fmt.Errorf("%s:%d: %s", name, max(mistake.Line, 1), mistake.Message)
	}
	return proto, err
}

// instantiate makes what compile returned into a function with the given globals.
func (e *evaluation) instantiate(state *lua.LState, proto *lua.FunctionProto, globals *lua.LTable) lua.LValue {
	outer := state.NewFunctionFromProto(proto)
	outer.Env = globals
	push(state, outer, state.NewFunction(e.concatenate))
	state.Call(1, 1)
	defer state.Pop(1)
	return state.Get(-1)
}

func describeSyntaxError(name, text string, mistake *parse.Error) error {
	message := strings.ToLower(strings.TrimSpace(mistake.Message))
	if mistake.Pos.Line == parse.EOF {
		line := strings.Count(strings.TrimRight(text, "\n"), "\n") + 1
		return fmt.Errorf("%s:%d: %s at the end of the file; is a bracket, a quote or an \"end\" missing?", name, line, message)
	}
	return fmt.Errorf("%s:%d: %s near %.40q", name, mistake.Pos.Line, message, mistake.Token)
}
