package suite

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/atfrun/atfrun/atf/model"
)

func TestKyuafile(t *testing.T) {
	dir := tree{
		"Kyuafile": `syntax("kyuafile", 1) test_suite("top")
					atf_test_program{name="a", timeout=2.7, is_exclusive=true, required_programs="sh /bin//ls/", ["custom.k"]="007",}
					include("./sub/Kyuafile")
					tap_test_program{name="a", test_suite="other", description="\255"}`,
		"sub/Kyuafile": `syntax(2) test_suite("sub") plain_test_program{name="p"} include("../in//K")`,
		"in/K":         preamble + `googletest_test_program{name="g"} gotest_test_program{name="x.test"}`,
	}.enter(t)
	s := mustLoad(t, ".", Options{})
	wantEqual(t, "root", s.Root, dir)
	wantEqual(t, "programs", s.Programs, []*model.Program{
		{ID: "a", Path: filepath.Join(dir, "a"), Suite: "top", Metadata: model.Metadata{
			Timeout: new(2 * time.Second), Exclusive: true, Programs: []string{"/bin/ls", "sh"}, Custom: map[string]string{"k": "7"},
		}},
		{ID: "./sub/p", Path: filepath.Join(dir, "sub/p"), Suite: "sub", Interface: model.Plain},
		{ID: "./sub/../in/g", Path: filepath.Join(dir, "in/g"), Suite: "s", Interface: model.GoogleTest},
		{ID: "./sub/../in/x.test", Path: filepath.Join(dir, "in/x.test"), Suite: "s", Interface: model.GoTest},
		{ID: "a", Path: filepath.Join(dir, "a"), Suite: "other", Interface: model.TAP, Metadata: model.Metadata{Description: "\xff"}},
	})
}

func TestBytesThatAreNotUTF8(t *testing.T) {
	tree{
		"Kyuafile":  "syntax(2) test_suite('s\xe9') print('\xfe') atf_test_program{name='t\xe9', ['custom.\xe9']='\xff'}",
		"failing":   "error('\xe9')",
		"kyua.conf": "syntax(2) test_suites.s['\xe9'] = '\xff'",
	}.enter(t)
	var output strings.Builder
	p := mustLoad(t, ".", Options{Output: &output}).Programs[0]
	wantEqual(t, "texts", []string{p.ID, p.Suite, p.Metadata.Custom["\xe9"], output.String()}, []string{"t\xe9", "s\xe9", "\xff", "\xfe\n"})
	_, err := Load(t.Context(), "failing", Options{})
	wantError(t, err, "failing:1: \xe9")
	config, err := LoadConfig(t.Context(), "kyua.conf")
	must(t, err)
	wantEqual(t, "variables", config.Variables, map[string]string{"s.\xe9": "\xff"})
}

const discovering = `syntax(2)
local directory = fs.dirname(current_kyuafile())
for entry in fs.files(directory) do
	if entry == "." or entry == ".." then
	elseif fs.exists(fs.join(entry, "Kyuafile")) then
		include(fs.join(entry, "Kyuafile"))
	end
end`

func TestDiscoveryFromElsewhereWithBuildRoot(t *testing.T) {
	one := preamble + `assert(shared == nil) shared = true atf_test_program{name="t"}`
	dir := tree{"sou rcé/Kyuafile": discovering, "sou rcé/b/Kyuafile": one, "sou rcé/a/Kyuafile": one, "sou rcé/file": "", "build/x": ""}.enter(t)
	s := mustLoad(t, "sou rcé/Kyuafile", Options{BuildRoot: "build"})
	wantEqual(t, "programs", programIDs(s.Programs), "a/t b/t")
	wantEqual(t, "path", s.Programs[1].Path, filepath.Join(dir, "build", "b", "t"))
	wantEqual(t, "root", s.Root, filepath.Join(dir, "sou rcé"))

	_, err := Load(t.Context(), "sou rcé", Options{BuildRoot: "absent"})
	wantError(t, err, "build root absent is not a directory")
}

func TestLinks(t *testing.T) {
	dir := tree{
		"top/Kyuafile":       discovering,
		"top/a/b/Kyuafile":   preamble + `atf_test_program{name="t"}`,
		"real/deep/Kyuafile": `syntax(2) include("../K")`,
		"real/K":             preamble + `atf_test_program{name="u"}`,
	}.enter(t)
	symlink(t, "../Kyuafile", "top/a/Kyuafile") // The same file in another directory is no cycle.
	symlink(t, "../real/deep", "top/link")
	s := mustLoad(t, "top", Options{})
	wantEqual(t, "programs", programIDs(s.Programs), "a/b/t link/../u")
	wantEqual(t, "path through a link", s.Programs[1].Path, filepath.Join(dir, "real", "u"))

	symlink(t, ".", "top/self")
	_, err := Load(t.Context(), "top", Options{})
	wantError(t, err, "top/Kyuafile:6: include cycle")
}

func TestKyuafileErrors(t *testing.T) {
	tree{"sub/K": "syntax(2)\n\nerror('oops')", "sub/back": "syntax(2) include('../Kyuafile')"}.enter(t)
	for text, want := range map[string]string{
		"":                                 "Kyuafile:1: syntax() never called",
		"syntax(2)\nsyntax(2)":             "Kyuafile:2: Can only call syntax() once",
		"syntax(3)":                        "Kyuafile:1: Unsupported file version 3",
		"syntax(1)":                        "Kyuafile:1: Version 1 files need two arguments",
		"syntax('config', 1)":              "Kyuafile:1: First argument to syntax must be 'kyuafile'",
		"syntax('kyuafile', 2)":            "Kyuafile:1: syntax() only takes one argument",
		"syntax()":                         "Kyuafile:1: Last argument to syntax must be a number",
		"atf_test_program{name='t'}":       "Kyuafile:1: No test suite defined",
		preamble + "test_suite('b')":       "Kyuafile:2: Can only call test_suite() once",
		preamble + "atf_test_program('t')": "Kyuafile:2: atf_test_program expects a table",
		preamble + "atf_test_program{}":    "Kyuafile:2: Test program name not defined",
		preamble + "atf_test_program{name='a/t'}":                          "Kyuafile:2: Test program 'a/t' cannot contain path components",
		preamble + "atf_test_program{name='t', description={}}":            "Kyuafile:2: Metadata property 'description' in test program 't' cannot",
		preamble + "atf_test_program{name='t', timeout='5s'}":              "Kyuafile:2: Invalid value for property 'timeout': Invalid time delta 5s; want whole",
		preamble + "atf_test_program{name='t'\n\n":                         "Kyuafile:2: syntax error at the end of the file",
		preamble + "atf_test_program{name='t}\nx=1":                        "Kyuafile:2: unterminated string",
		preamble + "atf_test_program{name=“t”}":                            "Kyuafile:2: a character that is not ASCII",
		preamble + "atf_test_program{name='t' timeout=1}":                  `Kyuafile:2: syntax error near "timeout"`,
		preamble + "atf_test_programm{name='t'}":                           "Kyuafile:2: there is no function 'atf_test_programm'",
		preamble + "test_program{name='t'}":                                "Kyuafile:2: there is no function 'test_program'",
		preamble + "local t = {} t[1]()":                                   "Kyuafile:2: attempt to call a non-function object",
		preamble + "return absent()":                                       "Kyuafile:2: there is no function 'absent'",
		preamble + "goto nowhere":                                          "Kyuafile:2: no visible label 'nowhere'",
		preamble + "print(unpack({}, 1, 1e8))":                             "Kyuafile:2: registry overflow",
		preamble + "os.getenv('X')":                                        "Kyuafile:2: attempt to index a non-table object(nil) with key 'getenv'; as in kyua, there is no io, os",
		preamble + "error({})":                                             "Kyuafile:2: error raised with a table value",
		preamble + "error('bare', 0)":                                      "Kyuafile:2: bare",
		preamble + "include('absent')":                                     "Kyuafile:2: cannot include absent: ",
		preamble + "include('sub')":                                        "Kyuafile:2: cannot include sub: is a directory",
		preamble + "include('sub/K')":                                      "sub/K:3: oops (included from Kyuafile:2)",
		preamble + "pcall(include, 'sub/back')":                            "sub/back:1: include cycle: sub/../Kyuafile is already being loaded",
		preamble + "fs.files('absent')":                                    "Kyuafile:2: Failed to open directory",
		preamble + "fs.join('a', '/b')":                                    "Kyuafile:2: Cannot join paths",
		preamble + "x = 'a\\z\n\n  b'\nerror('after an escape')":           "Kyuafile:5: after an escape",
		preamble + strings.Repeat("x = 1\n", 500) + "error('late')\nx = 2": "Kyuafile:502: late",
	} {
		tree{"Kyuafile": text}.write(t, ".")
		_, err := Load(t.Context(), "Kyuafile", Options{})
		wantError(t, err, want)
	}
}

func TestUnknownPropertyWarnsOnce(t *testing.T) {
	tree{"Kyuafile": preamble + "atf_test_program{name='a', timeuot=1}\natf_test_program{name='b', timeuot=1, colour='red'}"}.enter(t)
	s := mustLoad(t, ".", Options{})
	wantEqual(t, "programs", programIDs(s.Programs), "a b")
	wantEqual(t, "warnings", s.Warnings, []string{
		`Kyuafile:2: unknown metadata property "timeuot" is ignored; did you mean "timeout"?`,
		`Kyuafile:3: unknown metadata property "colour" is ignored`,
	})
}

func TestFind(t *testing.T) {
	tree{"both/Kyuafile": "", "both/Atffile": "", "old/Atffile": ""}.enter(t)
	for dir, want := range map[string]string{"both": "Kyuafile", "old": "Atffile"} {
		got, err := Find(dir)
		must(t, err)
		wantEqual(t, dir, got, filepath.Join(dir, want))
	}
	if _, err := Load(t.Context(), ".", Options{}); !errors.Is(err, ErrNoSuite) {
		t.Errorf("got %v; want ErrNoSuite", err)
	}
}

func inUTF16(order binary.AppendByteOrder) func(string) string {
	return func(text string) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
			data = order.AppendUint16(data, unit)
		}
		return string(data)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := tree{
		"Kyuafile":        "-- née\nsyntax(2)\ntest_suite('s')\natf_test_program{name = 'té', description = [[a\nb]]}\n",
		"Atffile":         atfSuite + "# née\nconf: a = \"é\"\ntp: té\n",
		"etc/kyua.conf":   "-- née\nsyntax(2)\ntest_suites.s.b = 'é'\n",
		"etc/common.conf": confHeader + "# née\nc = é\n",
	}
	load := func(t *testing.T, save func(string) string) (programs []*model.Program) {
		saved := tree{}
		for name, text := range clean {
			saved[name] = save(text)
		}
		saved.write(t, ".")
		for _, file := range []string{"Kyuafile", "Atffile"} {
			config, err := LoadConfig(t.Context(), "")
			must(t, err)
			s := mustLoad(t, file, Options{})
			must(t, s.Configure(config, nil))
			programs = append(programs, s.Programs...)
		}
		return programs
	}
	tree{}.enter(t)
	want := load(t, func(text string) string { return text })
	wantEqual(t, "variables", want[1].Variables, map[string]string{"a": "é", "b": "é", "c": "é"})
	for name, save := range map[string]func(string) string{
		"CRLF":             strings.NewReplacer("\n", "\r\n").Replace,
		"CR":               strings.NewReplacer("\n", "\r").Replace,
		"tabs":             strings.NewReplacer(" ", "\t").Replace,
		"BOM":              func(text string) string { return "\ufeff" + text },
		"no final newline": strings.TrimSpace,
		"blank lines":      func(text string) string { return "\n \n" + text + " \n\n" },
		"UTF-16LE":         inUTF16(binary.LittleEndian),
		"UTF-16BE":         inUTF16(binary.BigEndian),
	} {
		wantEqual(t, name, load(t, save), want)
	}
}

// generated returns a Kyuafile of n programs in one of the ways that generators write them.
func generated(style string, n int) string {
	start, each, end := "", `atf_test_program{name="t%d"}`, ""
	switch style {
	case "conditional":
		start, end = "local on = true if on then", "end"
	case "table":
		start, each, end = "for _, name in ipairs{", `"t%d",`, "} do atf_test_program{name=name} end"
	}
	var text strings.Builder
	text.WriteString(preamble + start + "\n")
	for i := range n {
		fmt.Fprintf(&text, each+"\n", i)
	}
	return text.String() + end
}

func TestLongFiles(t *testing.T) {
	const n = 3000
	tree{}.enter(t)
	for _, style := range []string{"flat", "conditional", "table"} {
		tree{"Kyuafile": generated(style, n)}.write(t, ".")
		programs := mustLoad(t, ".", Options{}).Programs
		wantEqual(t, style, len(programs), n)
		for i, program := range programs {
			if want := fmt.Sprint("t", i); program.ID != want {
				t.Fatalf("%s: program %d is %s", style, i, program.ID)
			}
		}
	}
}

// BenchmarkLoad's time per program should not grow with the count.
func BenchmarkLoad(b *testing.B) {
	for _, style := range []string{"flat", "conditional", "table"} {
		for _, n := range []int{10, 10_000, 100_000} {
			b.Run(fmt.Sprint(style, "/", n), func(b *testing.B) {
				file := filepath.Join(b.TempDir(), "Kyuafile")
				must(b, os.WriteFile(file, []byte(generated(style, n)), 0o644))
				for b.Loop() {
					mustLoad(b, file, Options{})
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/program")
			})
		}
	}
}
