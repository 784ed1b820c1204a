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

	chunk, err := parse.Parse(strings.NewReader(toLua51(text)), name)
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
		// A goto's line is only in the text.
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
	line := mistake.Pos.Line
	switch {
	case line == parse.EOF:
		line = strings.Count(strings.TrimRight(text, "\n"), "\n") + 1
		return fmt.Errorf("%s:%d: %s at the end of the file; is a bracket, a quote or an \"end\" missing?", name, line, message)
	case message == "unterminated string":
		// The scanner has already passed the end of the line.
		return fmt.Errorf("%s:%d: %s; is a quote missing?", name, max(line-1, 1), message)
	case message == "invalid token" && mistake.Token >= "\x80":
		return fmt.Errorf("%s:%d: a character that is not ASCII outside a string; is it a curly quote or a no-break space?", name, line)
	}
	return fmt.Errorf("%s:%d: %s near %.40q", name, line, message, mistake.Token)
}
