// Package luafile evaluates Kyuafiles and kyua.conf, which are Lua 5.2 programs.
// It uses gopher-lua ("the library"), which implements Lua 5.1, and replaces
// the parts where the two differ.
//
// The interpreter has no function that writes a file or starts a process, so
// only its time and memory need limits. One Lua instruction cannot be
// interrupted, so the evaluation runs in a child process, which can exit at any
// point. If [Init] was not called, or the child cannot be started, the same
// code runs in this process.
package luafile

import (
	"context"

	"github.com/atfrun/atfrun/atf/internal/helper"
	"github.com/atfrun/atfrun/atf/internal/textfile"
	"github.com/atfrun/atfrun/atf/model"
)

// The limits of one evaluation. A file shares them with the files that it includes.
const (
	maxSteps       = 50_000_000
	maxMemory      = 512 << 20
	maxString      = textfile.MaxSize
	maxSeconds     = 10
	maxResults     = 1_000_000 // programs, or assignments to the configuration
	maxResultBytes = 128 << 20 // the bytes in those results
	maxPrinted     = 1 << 20
	maxCalls       = 1_000 // nested Lua calls
	maxNesting     = 2_000 // nested syntax

	// MaxDepth is how deep suite files may include one another.
	MaxDepth = 100
	// MaxRepeats is how often one suite file may be included. Without a limit,
	// a few files that each include the next one twice would take years.
	MaxRepeats = 1000
)

// A Program is one call of a function such as atf_test_program.
type Program struct {
	// Position is the file and line of the call.
	Position  []byte
	Interface model.Interface
	// ID is the path from the top Kyuafile's directory, as kyua spells it.
	ID         []byte
	Suite      []byte
	Properties []Property
}

// A Property is one field of a program's metadata.
type Property struct{ Name, Value []byte }

// A Setting is one assignment in a configuration file.
type Setting struct{ Position, Key, Value []byte }

// A Result is what a file declared, in order. Its texts are []byte because the
// child sends it as JSON, which would alter a string that is not UTF-8.
type Result struct {
	Programs []Program
	Settings []Setting
	// Ignored are the first few assignments that had no effect: to a name that is none of
	// [ConfigKeys] and that the file did not go on to read, as it would a variable of its own.
	Ignored []Setting
	// Printed is the output of Lua's print.
	Printed []byte
}

// A request is the file to evaluate. It goes to the child as JSON.
type request struct {
	IsConfig   bool
	Path, Text []byte
	// Defaults are what a configuration file reads in keys that it has not set.
	Defaults map[string][]byte
}

// Kyuafile evaluates text, which was read from path, and the files that it includes.
// Even with an error the result holds what was printed.
func Kyuafile(ctx context.Context, path, text string) (Result, error) {
	return run(ctx, request{Path: []byte(path), Text: []byte(text)})
}

// Config evaluates the text of a kyua.conf, which was read from path.
func Config(ctx context.Context, path, text string, defaults map[string][]byte) (Result, error) {
	return run(ctx, request{IsConfig: true, Path: []byte(path), Text: []byte(text), Defaults: defaults})
}

func run(ctx context.Context, req request) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	if argv, err := helper.Argv(helper.Lua); err == nil {
		if child, err := startChild(ctx, argv); err == nil {
			return child.evaluate(ctx, req)
		}
	}
	return evaluate(ctx, req)
}
