package luafile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

// compile turns Lua 5.2 source into a function. An error starts with name and the line.
func (e *evaluation) compile(name, text string) (proto *lua.FunctionProto, err error) {
	if e.literalOnly {
		if e.sourceBytes += len(text); e.sourceBytes > maxOwnBytes {
			e.fatal = errNotLiteral
			return nil, e.fatal
		}
	}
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
	if e.literalOnly && slices.ContainsFunc(chunk, computes) {
		e.fatal = errNotLiteral
		return nil, e.fatal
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

// computes reports whether a statement does more than declare: more than call
// one of kyua's functions with literals, or assign a literal.
func computes(statement ast.Stmt) bool {
	switch s := statement.(type) {
	case *ast.FuncCallStmt:
		call, ok := s.Expr.(*ast.FuncCallExpr)
		if !ok {
			return true
		}
		function, ok := call.Func.(*ast.IdentExpr)
		return !ok || !declares(function.Value) || !every(call.Args, isLiteral)
	case *ast.AssignStmt:
		return !every(s.Lhs, isKeyPath) || !every(s.Rhs, isScalar)
	}
	return true
}

func declares(function string) bool {
	return function == "syntax" || function == "test_suite" || function == "include" ||
		strings.HasSuffix(function, programSuffix)
}

func every[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

func isScalar(expr ast.Expr) bool {
	switch expr.(type) {
	case *ast.StringExpr, *ast.NumberExpr, *ast.TrueExpr, *ast.FalseExpr:
		return true
	}
	return false
}

// isName tells a key that is a string. A number could size an array.
func isName(expr ast.Expr) bool {
	_, ok := expr.(*ast.StringExpr)
	return ok
}

func isLiteral(expr ast.Expr) bool {
	table, ok := expr.(*ast.TableExpr)
	if !ok {
		return isScalar(expr)
	}
	return len(table.Fields) <= batch &&
		every(table.Fields, func(field *ast.Field) bool { return isName(field.Key) && isScalar(field.Value) })
}

func isKeyPath(expr ast.Expr) bool {
	const maxComponents = 16
	for range maxComponents {
		field, ok := expr.(*ast.AttrGetExpr)
		if !ok || !isName(field.Key) {
			break
		}
		expr = field.Object
	}
	_, ok := expr.(*ast.IdentExpr)
	return ok
}
