package luafile

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"
)

var errNotLiteral = errors.New("the file computes")

// An evaluation is the state shared by a file and all that it includes.
type evaluation struct {
	request
	// literalOnly makes it give up with errNotLiteral rather than compute.
	literalOnly bool

	result  Result
	printed strings.Builder
	// state is the interpreter of the innermost file.
	state *lua.LState
	// open holds the identities of the files being evaluated, and visits
	// counts how often each has been.
	open   []string
	visits map[string]int

	// spare holds for a Lua thread the one that its protected calls run in.
	spare map[*lua.LState]*lua.LState

	steps, threads, sourceBytes, yieldBytes int

	// fatal, once set, fails every further instruction, so that no pcall can
	// outlast a limit.
	fatal error

	// These three are shared with the watchdog. credit is in its ticks.
	credit  atomic.Int64
	current atomic.Pointer[string]
	alarm   atomic.Pointer[string]
}

func newEvaluation(req request) *evaluation {
	e := &evaluation{request: req, visits: map[string]int{}, spare: map[*lua.LState]*lua.LState{}}
	e.current.Store(&req.path)
	e.earnTime(req.text)
	return e
}

// earnTime extends the limit for a new file, so that no suite is refused for being large.
func (e *evaluation) earnTime(text string) { e.credit.Add(1 + int64(len(text))/1024) }

func (e *evaluation) run() (Result, error) {
	var err error
	if e.config {
		err = e.runConfig()
	} else {
		err = e.runKyuafile(e.path, "", e.text)
	}
	if e.fatal != nil {
		err = e.fatal
	}
	if err != nil {
		return Result{Printed: e.printed.String()}, err
	}
	e.result.Printed = e.printed.String()
	return e.result, nil
}

// execute runs one file in an interpreter of its own, which furnish has given its globals.
func (e *evaluation) execute(path, text string, furnish func(*lua.LState)) (err error) {
	proto, err := e.compile(path, text)
	if err != nil {
		return err
	}
	calls := maxCalls
	if e.literalOnly {
		calls = 8 // The stack is most of what an interpreter costs to make.
	}
	state := lua.NewState(lua.Options{
		SkipOpenLibs:     true,
		CallStackSize:    calls,
		RegistrySize:     512,
		RegistryGrowStep: 1 << 17, // each step copies all of it
		RegistryMaxSize:  1 << 20,
	})
	defer state.Close()
	defer clear(e.spare)
	state.G.MainThread = state
	furnish(state)
	state.Push(e.instantiate(state, proto, state.G.Global))
	state.SetContext(meter{Context: context.Background(), evaluation: e})

	outer, outerPath := e.state, e.current.Swap(&path)
	e.state = state
	defer func() {
		e.state = outer
		e.current.Store(outerPath)
		// PCall itself panics when an error leaves no room to call the handler.
		if fault := recover(); fault != nil {
			err = errors.New(withPosition(fmt.Sprint(fault), path))
		}
	}()

	// The handler runs where the error was raised, so it can still find the line.
	err = state.PCall(0, 0, state.NewFunction(locateError))
	if raised, ok := errors.AsType[*lua.ApiError](err); ok {
		return errors.New(withPosition(raised.Object.String(), path))
	}
	return err
}

// abort ends the whole evaluation from within a Go function that Lua called.
func (e *evaluation) abort(format string, args ...any) {
	e.setFatal(fmt.Sprintf(format, args...))
	fail(e.state, "%v", e.fatal)
}

func (e *evaluation) setFatal(reason string) {
	if e.fatal == nil {
		e.fatal = fmt.Errorf("%s: %s", position(e.state), reason)
	}
}

// account charges one more program or setting, made of the given texts, to the limits.
func (e *evaluation) account(what string, texts ...string) {
	if len(e.result.Programs)+len(e.result.Settings) >= maxResults {
		e.abort("more than %d %s; does a loop never end?", maxResults, what)
	}
	for _, text := range texts {
		if e.yieldBytes += len(text); e.yieldBytes > maxYield {
			e.abort("the %s take more than %d MiB of text", what, maxYield>>20)
		}
	}
}

// step counts n instructions and reports whether the evaluation may go on.
func (e *evaluation) step(n int) bool {
	if e.fatal != nil {
		return false
	}
	if e.steps += n; e.steps > maxSteps {
		e.setFatal(fmt.Sprintf("still running after %d million Lua instructions; does a loop never end?", maxSteps/1_000_000))
	} else if alarm := e.alarm.Load(); alarm != nil {
		e.setFatal(*alarm)
	}
	return e.fatal == nil
}

// spend is step for a Go function that Lua called.
func (e *evaluation) spend(n int) {
	if !e.step(n) {
		fail(e.state, "%v", e.fatal)
	}
}

// A meter counts instructions. The interpreter's only hook is that it asks its
// context for Done before each one.
type meter struct {
	context.Context
	evaluation *evaluation
}

func (m meter) Done() <-chan struct{} {
	if m.evaluation.step(1) {
		return nil
	}
	closed := make(chan struct{})
	close(closed)
	return closed
}

func (m meter) Err() error { return m.evaluation.fatal }
