package luafile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	lua "github.com/yuin/gopher-lua"
)

const crashArgument = "--crash"

// These tests do not call Init, so they cover evaluation without a child.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == crashArgument {
		fmt.Fprint(os.Stderr, "panic: invalid memory address\nsecond line\n")
		os.Exit(2)
	}
	lua.MaxArrayIndex = 1 << 16 // The child has a similar bound; without it, one index takes a gigabyte.
	m.Run()
}

// A child that crashes is not said to have passed the limit on memory, whatever it printed.
func TestCrashOfTheChildIsQuoted(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	child, err := startChild(t.Context(), []string{self, crashArgument})
	if err != nil {
		t.Fatal(err)
	}
	_, err = child.evaluate(t.Context(), request{Path: []byte("K")})
	want := "K: the process evaluating it ended early (exit status 2 panic: invalid memory address)"
	if err == nil || err.Error() != want {
		t.Errorf("got %v; want %s", err, want)
	}
}

func TestPcallCannotCatchALimit(t *testing.T) {
	req := request{Path: []byte("K"), Text: []byte("syntax(2)\nwhile true do pcall(function() while true do end end) end")}
	e := newEvaluation(req)
	e.steps = maxSteps - 1000
	if _, err := e.run(req); err == nil || !strings.HasPrefix(err.Error(), "K:2: still running after 50 million") {
		t.Errorf("got %v", err)
	}
}

func FuzzEvaluate(f *testing.F) {
	f.Add(`syntax(2) test_suite"s" for i = 1, 0x3 do atf_test_program{name = ("t%d"):format(i), ["custom.a"] = '\x41\z '} end`, false)
	f.Add("syntax(2) --[==[ ]==] print(('a(b)'):gsub('%f[%w](.-)%b()', '%1')) ::a:: while x do break goto a end", false)
	f.Add(`syntax("config", 1) parallelism = 2 test_suites.a["b"] = platform`, true)
	f.Fuzz(func(t *testing.T, text string, config bool) {
		req := request{IsConfig: config, Path: []byte("K"), Text: []byte(text)}
		e := newEvaluation(req)
		e.steps = maxSteps - 20_000
		_, err := e.run(req)
		if err != nil && (!strings.Contains(err.Error(), ":") || strings.Contains(err.Error(), "runtime error")) {
			t.Errorf("not a message for a user: %v", err)
		}
	})
}

func TestCancellingWithoutAChild(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := Kyuafile(ctx, "K", "local s = ('x'):rep(2^20) while true do s:upper() end")
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v; want the context's error", err)
	}
}

func TestEvaluatingWithoutAChild(t *testing.T) {
	result, err := Kyuafile(t.Context(), "K", "syntax(2) print(('a'):rep(2) .. 1)")
	if err != nil || string(result.Printed) != "aa1\n" {
		t.Errorf("printed %q, error %v; want aa1", result.Printed, err)
	}
}
