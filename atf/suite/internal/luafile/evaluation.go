package luafile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"
)

// An evaluation is the state shared by a file and all that it includes.
type evaluation struct {
	result Result
	// state is the interpreter of the innermost file.
	state *lua.LState
	// loading holds the [Identity] of each file being evaluated, outermost
	// first. visits counts how often each file has been included.
	loading []string
	visits  map[string]int

	// pcallThreads maps a Lua thread to the thread that it reuses for pcall.
	pcallThreads map[*lua.LState]*lua.LState

	steps, pcallDepth, resultBytes int

	// fatal, once set, fails every further instruction, so that a file cannot
	// use pcall to continue past a limit.
	fatal error

	// The goroutine that checks time and memory, in [evaluate], also uses these.
	extraTicks  atomic.Int64
	currentPath atomic.Pointer[string]
	stopReason  atomic.Pointer[string]
}

func newEvaluation(req request) *evaluation {
	e := &evaluation{visits: map[string]int{}, pcallThreads: map[*lua.LState]*lua.LState{}}
	e.currentPath.Store(new(string(req.Path)))
	e.extendDeadline(len(req.Text))
	return e
}

func (e *evaluation) run(req request) (Result, error) {
	var err error
	if req.IsConfig {
		err = e.runConfig(string(req.Path), string(req.Text), req.Defaults)
	} else {
		err = e.runKyuafile(string(req.Path), "", string(req.Text))
	}
	if err = cmp.Or(e.fatal, err); err != nil {
		return Result{Printed: e.result.Printed}, err
	}
	return e.result, nil
}

// execute runs one file in a new interpreter, after calling setGlobals on it.
func (e *evaluation) execute(path, text string, setGlobals func(*lua.LState)) (err error) {
	proto, err := compile(path, text)
	if err != nil {
		return err
	}
	state := lua.NewState(lua.Options{
		SkipOpenLibs:     true,
		CallStackSize:    maxCalls,
		RegistrySize:     512,
		RegistryGrowStep: 1 << 17, // large, since growing copies the whole registry
		RegistryMaxSize:  1 << 20,
	})
	defer state.Close()
	defer clear(e.pcallThreads)
	state.G.MainThread = state
	explainNil(state)
	setGlobals(state)
	state.Push(e.instantiate(state, proto, state.G.Global))
	state.SetContext(stepCounter{Context: context.Background(), evaluation: e})

	outer, outerPath := e.state, e.currentPath.Swap(&path)
	e.state = state
	defer func() {
		e.state = outer
		e.currentPath.Store(outerPath)
		// PCall itself panics when an error leaves no room to call the handler.
		if panicked := recover(); panicked != nil {
			err = errors.New(withPosition(fmt.Sprint(panicked), path))
		}
	}()

	// The handler runs where the error was raised, so it can still find the line.
	err = state.PCall(0, 0, state.NewFunction(locateError))
	if raised, ok := errors.AsType[*lua.ApiError](err); ok {
		return errors.New(withPosition(raised.Object.String(), path))
	}
	return err
}
