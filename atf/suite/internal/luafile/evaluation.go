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
	e := &evaluation{visits: map[string]int{}, spare: map[*lua.LState]*lua.LState{}}
	e.current.Store(new(string(req.Path)))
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

// execute runs one file in an interpreter of its own, which furnish has given its globals.
func (e *evaluation) execute(path, text string, furnish func(*lua.LState)) (err error) {
	proto, err := compile(path, text)
	if err != nil {
		return err
	}
	state := lua.NewState(lua.Options{
		SkipOpenLibs:     true,
		CallStackSize:    maxCalls,
		RegistrySize:     512,
		RegistryGrowStep: 1 << 17, // each step copies all of it
		RegistryMaxSize:  1 << 20,
	})
	defer state.Close()
	defer clear(e.spare)
	state.G.MainThread = state
	explainNil(state)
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
