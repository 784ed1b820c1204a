// Package luafile evaluates Kyuafiles and kyua.conf, which are Lua programs.
//
// A file can read other files and nothing more: the interpreter is given no
// function that writes or starts anything. What remains is to bound its time
// and memory, which the Lua library cannot do within one instruction. Most
// files only make calls with literal arguments, so their cost follows from
// their size, and they are evaluated in this process. At the first sign of
// anything else the evaluation starts again in a child process, which can be
// abandoned at any point.
package luafile

import (
	"context"
	"errors"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite/internal/textfile"
)

// The limits of one evaluation, includes and all.
const (
	maxSteps    = 50_000_000
	maxMemory   = 512 << 20
	maxString   = textfile.MaxSize
	maxSeconds  = 10
	maxResults  = 1_000_000 // programs, or assignments to the configuration
	maxYield    = 128 << 20 // the bytes in those results
	maxPrinted  = 1 << 20
	maxCalls    = 1_000   // nested Lua calls
	maxNesting  = 2_000   // nested syntax
	maxOwnBytes = 1 << 20 // the source that is evaluated in this process

	// MaxDepth is how deep suite files may include one another.
	MaxDepth = 100
	// MaxRepeats is how often one suite file may be included. Without it, a
	// few files that each include the next one twice would take years.
	MaxRepeats = 1000
)

// A Program is one call of a function such as atf_test_program.
type Program struct {
	// Position is the file and line of the call.
	Position string
	// Interface is the name of a [model.Interface].
	Interface string
	// ID is the path from the top Kyuafile's directory, as kyua spells it.
	ID         string
	Suite      string
	Properties []model.Property
}

// A Setting is one assignment in a configuration file.
type Setting struct {
	Position   string
	Key, Value string
}

// A Result is what a file declared, in order.
type Result struct {
	Programs []Program
	Settings []Setting
	// Printed is the output of Lua's print.
	Printed string
}

type request struct {
	config     bool
	path, text string
	// defaults are what a configuration file reads in keys that it has not set.
	defaults []Setting
}

// Kyuafile evaluates text, which was read from path, and the files that it includes.
// Even with an error the result holds what was printed.
func Kyuafile(ctx context.Context, path, text string) (Result, error) {
	return run(ctx, request{path: path, text: text})
}

// Config evaluates the text of a kyua.conf, which was read from path.
func Config(ctx context.Context, path, text string, defaults []Setting) (Result, error) {
	return run(ctx, request{config: true, path: path, text: text, defaults: defaults})
}

func run(ctx context.Context, req request) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	literal := newEvaluation(req)
	literal.literalOnly = true
	result, err := literal.run()
	if !errors.Is(err, errNotLiteral) {
		return result, err
	}
	if child, err := startChild(ctx); err == nil {
		return child.evaluate(ctx, req)
	}
	return watch(ctx, req)
}
