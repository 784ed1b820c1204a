package suite

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestEndlessFilesAreRefused(t *testing.T) {
	chain := func(n, times int) tree {
		files := tree{fmt.Sprint("k", n): "syntax(2)"}
		for i := range n {
			files[fmt.Sprint("k", i)] = "syntax(2) " + strings.Repeat(fmt.Sprintf("include('k%d') ", i+1), times)
		}
		return files
	}
	for name, test := range map[string]struct {
		text, start, cause string
		otherFiles         tree
	}{
		"recursion":     {"local function f() return 1 + f() end f()", "Kyuafile:2: ", "stack overflow", nil},
		"doubling":      {"local s = 'x' while true do s = s .. s end", "Kyuafile:2: ", "longer than 16 MiB", nil},
		"many strings":  {"local t = {} while true do t[#t + 1] = ('x'):rep(2^22) end", "Kyuafile:", "512 MiB of memory", nil},
		"one repeat":    {"pcall(string.rep, 'x', 2^40)", "Kyuafile:2: ", "longer than 16 MiB", nil},
		"printing":      {"while true do pcall(print, ('word '):rep(99)) end", "Kyuafile:2: ", "printed more than 1 MiB", nil},
		"wide programs": {"local d = ('x'):rep(2^24) while true do atf_test_program{name='t', description=d} end", "Kyuafile:2: ", "128 MiB of text", nil},
		"nesting":       {"x = " + strings.Repeat("not ", 5000) + "y", "Kyuafile:2: ", "nested more than 2000 levels", nil},
		"size":          {strings.Repeat(" ", 16<<20), "Kyuafile: ", "limit of 16 MiB", nil},
		"self include":  {"include('Kyuafile')", "Kyuafile:2: ", "include cycle", nil},
		"deep includes": {"include('k0')", "k98:1: ", "nested more than 100 deep", chain(101, 1)},
		"include bomb":  {"include('k0')", "k39:1: ", "included more than 1000 times", chain(40, 2)},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "include bomb" {
				testenv.Slow(t) // under Wine or an emulator, its 2,000 reads can pass the limit on time first
			}
			test.otherFiles.write(t, tree{"Kyuafile": preamble + test.text}.enter(t))
			_, err := Load(t.Context(), "Kyuafile", Options{})
			wantError(t, err, test.start, test.cause)
		})
	}
}

func TestEndlessLoopIsRefused(t *testing.T) {
	testenv.Slow(t)
	tree{"kyua.conf": "syntax(2)\nwhile true do end"}.enter(t)
	_, err := LoadConfig(t.Context(), "kyua.conf")
	wantError(t, err, "kyua.conf:2: still running after")
}

func TestEndlessInstructionIsRefused(t *testing.T) {
	testenv.Slow(t)
	tree{"Kyuafile": preamble + "string.find(('a'):rep(9999), '.*.*.*b')"}.enter(t)
	_, err := Load(t.Context(), "Kyuafile", Options{})
	wantError(t, err, "Kyuafile:2: ", "does a loop never end?")
}

func TestCancellingEndsEvaluation(t *testing.T) {
	tree{"Kyuafile": "local s = ('x'):rep(2^20) while true do s:upper() end"}.enter(t)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := Load(ctx, ".", Options{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v; want the context's error", err)
	}
}

// Each of these was checked to start no program and write no file.
func TestKyuafilesReachOnlyHarmlessFunctions(t *testing.T) {
	tree{"Kyuafile": `syntax(2)
		local names = {}
		for name, value in pairs(_G) do
			if type(value) == "table" and name ~= "_G" then
				for member in pairs(value) do names[#names + 1] = name .. "." .. member end
			else
				names[#names + 1] = name
			end
		end
		table.sort(names)
		print(table.concat(names, " "))`}.enter(t)
	wantEqual(t, "globals", strings.Fields(printedByUs(t)), strings.Fields(`_G _VERSION assert atf_test_program
		collectgarbage current_kyuafile dofile error fs.basename fs.dirname fs.exists fs.files fs.is_absolute fs.join
		getmetatable googletest_test_program gotest_test_program include ipairs load loadfile loadstring next pairs pcall
		plain_test_program print rawequal rawget rawlen rawset select setmetatable string.byte string.char string.find
		string.format string.gmatch string.gsub string.len string.lower string.match string.rep string.reverse string.sub
		string.upper syntax table.concat table.insert table.maxn table.pack table.remove table.sort table.unpack
		tap_test_program test_suite tonumber tostring type unpack xpcall`))
}
