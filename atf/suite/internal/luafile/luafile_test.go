package luafile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	lua "github.com/yuin/gopher-lua"
)

// These tests do not call Init, so they cover evaluation without a child.
func TestMain(m *testing.M) {
	lua.MaxArrayIndex = 1 << 16 // The child has a like bound; without it, one index takes a gigabyte.
	m.Run()
}

func TestOnlyDeclarationsStayInThisProcess(t *testing.T) {
	for text, literal := range map[string]bool{
		`test_suite "s" atf_test_program{name="t", timeout=1, is_exclusive=true}`: true,
		`x = "y"`:                    true,
		`local x`:                    false,
		`x = y`:                      false,
		`x = {}`:                     false,
		`_G[60000000] = 1`:           false,
		`test_suite{[60000000] = 1}`: false,
		`test_suite("a" .. "b")`:     false,
		`string.rep("x", 9)`:         false,
		`load("")`:                   false,

		strings.Repeat(" ", maxOwnBytes): false,
	} {
		e := newEvaluation(request{path: "K", text: "syntax(2) " + text})
		e.literalOnly = true
		if _, err := e.run(); literal && err != nil || !literal && !errors.Is(err, errNotLiteral) {
			t.Errorf("%.40q: got %v; literal is %v", text, err, literal)
		}
	}
}

func TestNoPcallOutlastsALimit(t *testing.T) {
	e := newEvaluation(request{path: "K", text: "syntax(2)\nwhile true do pcall(function() while true do end end) end"})
	e.steps = maxSteps - 1000
	if _, err := e.run(); err == nil || !strings.HasPrefix(err.Error(), "K:2: still running after 50 million") {
		t.Errorf("got %v", err)
	}
}

func FuzzEvaluate(f *testing.F) {
	f.Add(`syntax(2) test_suite"s" for i = 1, 0x3 do atf_test_program{name = ("t%d"):format(i), ["custom.a"] = '\x41\z '} end`, false)
	f.Add("syntax(2) --[==[ ]==] print(('a(b)'):gsub('%f[%w](.-)%b()', '%1')) ::a:: while x do break goto a end", false)
	f.Add(`syntax("config", 1) parallelism = 2 test_suites.a["b"] = platform`, true)
	f.Fuzz(func(t *testing.T, text string, config bool) {
		e := newEvaluation(request{config: config, path: "K", text: text})
		e.steps = maxSteps - 20_000
		result, err := e.run()
		if err != nil && (!strings.Contains(err.Error(), ":") || strings.Contains(err.Error(), "runtime error")) {
			t.Errorf("not a message for a user: %v", err)
		}

		var wire bytes.Buffer
		out := encoder{bufio.NewWriter(&wire)}
		out.reply(result, err)
		_ = out.Flush()
		in := decoder{in: bufio.NewReader(&wire)}
		received, receivedErr := in.reply()
		if diff := cmp.Diff(result, received); diff != "" || in.err != nil || (err == nil) != (receivedErr == nil) {
			t.Errorf("changed on the wire: %v, %v\n%s", in.err, receivedErr, diff)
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
