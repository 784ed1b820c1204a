package suite

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

// lua52 pairs function bodies with what they return in Lua 5.2, the values joined by "|".
var lua52 = [][2]string{
	{`return _VERSION`, "Lua 5.2"},
	{`return io, os, math, require, debug, package, coroutine, module, setfenv, getfenv, newproxy`, "nil|nil|nil|nil|nil|nil|nil|nil|nil|nil|nil"},
	{`return "\x41\x7a1", 'a\z   b', "\\x41", [[\x41]], "\65"`, `Az1|ab|\x41|\x41|A`},
	{`return "\1\z 2" == "\0012", "\0651", ("\a\b\f\n\r\t\v\\\"\'\0\255"):byte(1, -1)`, "true|A1|7|8|12|10|13|9|11|92|34|39|0|255"},
	{"return 'a\\\nb' == 'a\\nb', load('return \"a\\\\\\r\\nb\"')() == 'a\\nb'", "true|true"},
	{`return getmetatable(nil), getmetatable("").__index == string, (pcall(nil)), (pcall(function() return undefined() end))`, "nil|true|false|false"},
	{`return 010, 0010, 0x10, 0x.8p1, 0xA.8, 1e2, .5, 3 .. 4, 1/3, 2^53, 1e100`, "10|10|16|1|10.5|100|0.5|34|0.33333333333333|9.007199254741e+15|1e+100"},
	{"--[= not a long comment\nreturn 1 --[==[ break ]] ]==] + 1", "2"},
	{`local n = 0;; for i = 1, 5 do if i == 3 then break n = 9 end n = n + i end return n, "break"`, "3|break"},
	{`local s = "" for i = 1, 4 do if i % 2 == 0 then goto next end s = s .. i ::next:: end return s`, "13"},
	{`local t = table.pack(1, nil, 3) return t.n, table.unpack(t, 1, 3)`, "3|1|nil|3"},
	{`local t = {3, 1, 2, 9} table.remove(t) table.insert(t, 1, 5) table.sort(t) return table.concat(t, ","), table.remove({}), #t`, "1,2,3,5|nil|4"},
	{`local t = {"b", "a", "c"} t[3] = nil table.sort(t, function(x, y) return x > y end) return unpack(t)`, "b|a"},
	{`local t = {} for i = 1, 9000 do t[i] = "x" end return #table.concat(t, " ")`, "17999"},
	{`return rawlen({1, 2}), rawlen("abc"), #setmetatable({}, {__len = function() return 7 end}), select("#", 1, nil), select(-1, 1, 2)`, "2|3|7|2|2"},
	{`for k, v in pairs(setmetatable({}, {__pairs = function() return next, {a = 1} end})) do return k, v end`, "a|1"},
	{`return load("return x + ...", "chunk", "t", {x = 2})(3), loadstring("return 1")(), (load("return +"))`, "5|1|nil"},
	{`local parts, i = {"return ", "4"}, 0 return load(function() i = i + 1 return parts[i] end)()`, "4"},
	{`return dofile("shared.lua")`, "1|2"},
	{`return xpcall(function(a, b) return a + b end, print, 1, 2)`, "true|3"},
	{`return xpcall(error, function(e) return e.code end, {code = 4})`, "false|4"},
	{`local n = 0 local function up() n = n + 1 end pcall(error, "x") up() return n`, "1"},
	{`local n = 0 local function up() n = n + 1 end pcall(function() local t t.x = 1 end) up() return n`, "1"},
	{`local n = 0 local function up() n = n + 1 end xpcall(error, tostring, "x") up() return n`, "1"},
	{`local n = 0 local function up() n = n + 1 end pcall(function() pcall(up) error() end) up() return n`, "2"},
	{`return select(2, pcall(error, "50%d", 0)), select(2, pcall(function() error("x") end)):match("^Kyuafile:%d+: (.*)")`, "50%d|x"},
	{`local t, i = {1, 2}, 1 t[i], i, t[2] = t[2], 2, t[1] return t[1], t[2], i`, "2|1|2"},
	{`local x, fs = 1, {} for i = 1, 2 do fs[i] = function() return i + x end end x = 10 return fs[1](), fs[2]()`, "11|12"},
	{`local a, b = nil, 2 a = a or b and not a b = {b} return a, b[1], -7 % 3, "10" + 1, "a" < "B"`, "true|2|2|11|false"},
	{`local function two() return 1, 2 end return 1/3 .. "|" .. two(), "a" .. setmetatable({}, {__concat = function(a) return a .. "!" end})`, "0.33333333333333|1|a!"},
	{`local a, b = 1, 2 a, b = b, a return a, b`, "2|1"},
	{`return tonumber("1e3"), tonumber(" 0x1F "), tonumber("010"), tonumber("z", 36), tonumber("inf"), tonumber("1_0"), tonumber("")`, "1000|31|10|35|nil|nil|nil"},
	{`return ("ab"):rep(3, "-"), ("x"):rep(0), ("é"):upper(), ("Ab"):lower(), ("abc"):sub(-2), ("abc"):byte(), ("abc"):byte(2, -1)`, "ab-ab-ab||é|ab|bc|97|98|99"},
	{`return ("%5s|%-3d|%03d|%x|%.2f|%g|%c|%%|%s|%q"):format("a", 7, "8", 255, 1.005, 1e20, 65, true, 'a"\0')`, `    a|7  |008|ff|1.00|1e+20|A|%|true|"a\"\0"`},
	{`return ("%4s|%-4s|%.2s|%.s|"):format("é", "é", "éa", "a")`, "  é|é  |é||"},
	{`return ("t_one.sh"):match("^(t_.-)%.(%a+)$")`, "t_one|sh"},
	{`return ("a.b"):find(".", 1, true), ("a.b"):find("b", -1), ("ab"):find("", 4), ("ab"):find("()b()")`, "2|3|nil|2|2|2|3"},
	{`return ("THE (quick) fox"):gsub("%f[%a]%a+", string.lower)`, "the (quick) fox|3"},
	{`return ("f(a(b)c)d"):match("%b()"), ("abab"):match("(ab)%1"), ("a-]"):match("[%-%]]+"), ("]"):match("[]]")`, "(a(b)c)|ab|-]|]"},
	{`return (("abc"):gsub("", "-")), (("abc"):gsub("%w", "%0%%", 2)), ("$a $b"):gsub("%$(%w)", {a = 1})`, "-a-b-c-|a%b%c|1 $b|2"},
	{`local s = "" for k, v in ("a=1, b=2"):gmatch("(%w)=(%w)") do s = s .. v .. k end return s`, "1a2b"},
	{`return fs.dirname("/a"), fs.dirname("a"), fs.dirname("a//b//c"), fs.basename("a/b/"), fs.join(".", "a"), fs.join("/", "a/"), fs.is_absolute("/")`, "/|.|a/b|b|./a|/a|true"},
	{`return fs.join("././a", "./b/."), fs.join("/.", "z"), fs.dirname("./."), fs.basename("a/."), fs.join("a/..", "z")`, "./a/b|/z|.|a|a/../z"},
	{`return fs.exists("shared.lua"), fs.exists("shared.lua/x"), fs.basename(current_kyuafile())`, "true|false|Kyuafile"},
	{`local x = 0 ` + strings.Repeat("x = x + select('#', ...) + 1 ", 200) + `return x`, "200"},
	{`local t = {` + strings.Repeat("{k = 1}, ", 200) + `n = 5, "last"} return #t, t[200].k, t.n, t[201]`, "201|1|5|last"},
}

// printing returns a Kyuafile that prints a line for each function body.
func printing(bodies []string) tree {
	text := `syntax(2)
		local function show(...)
			local words = table.pack(...)
			for i = 1, words.n do words[i] = tostring(words[i]) end
			print(table.concat(words, "|"))
		end
	`
	for _, body := range bodies {
		text += "show((function(...) " + body + "\nend)())\n"
	}
	return tree{"Kyuafile": text, "shared.lua": "return 1, 2"}
}

func printedByUs(t *testing.T) string {
	var output strings.Builder
	mustLoad(t, ".", Options{Output: &output})
	return output.String()
}

func printedByKyua(t *testing.T) string {
	output, err := exec.Command(testenv.Kyua(t), "--logfile=/dev/null", "list").CombinedOutput()
	if err != nil {
		t.Fatalf("kyua: %v\n%s", err, output)
	}
	return string(output)
}

func compareLines(t *testing.T, bodies []string, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	if len(gotLines) != len(bodies)+1 || len(wantLines) != len(bodies)+1 {
		t.Fatalf("want %d lines in both:\n%s\nand:\n%s", len(bodies), got, want)
	}
	for i, body := range bodies {
		if gotLines[i] != wantLines[i] {
			t.Errorf("%.200s\n got %s\nwant %s", body, gotLines[i], wantLines[i])
		}
	}
}

func TestLua52(t *testing.T) {
	var bodies []string
	want := ""
	for _, pair := range lua52 {
		bodies, want = append(bodies, pair[0]), want+pair[1]+"\n"
	}
	printing(bodies).enter(t)
	compareLines(t, bodies, printedByUs(t), want)
	t.Run("kyua", func(t *testing.T) { compareLines(t, bodies, printedByKyua(t), want) })
}

func TestInvalidEscapesAreRefused(t *testing.T) {
	tree{}.enter(t)
	for escape, shown := range map[string]string{
		`\u{48}`: `\u`, `\q`: `\q`, `\[`: `\[`, `\é`: `\é`, `\x4g`: `\x4g`, `\x+4`: `\x+4`, `\256`: `\256`,
	} {
		tree{"Kyuafile": "syntax(2)\nx = 'a\\\n" + escape + "'"}.write(t, ".")
		_, err := Load(t.Context(), ".", Options{})
		wantError(t, err, "Kyuafile:3: invalid escape sequence '"+filepath.ToSlash(shown)+"'")
		t.Run("kyua", func(t *testing.T) {
			output, err := exec.Command(testenv.Kyua(t), "--logfile=/dev/null", "list").CombinedOutput()
			if err == nil || !strings.Contains(string(output), "Kyuafile:3: ") {
				t.Errorf("kyua did not refuse %s: %v\n%s", escape, err, output)
			}
		})
	}
}

func TestPatternsMatchAsInKyua(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	randomText := func(most int, pieces string) (text string) {
		choices := strings.Split(pieces, " ")
		for range random.IntN(most + 1) {
			text += choices[random.IntN(len(choices))]
		}
		return text
	}
	var bodies []string
	for range 1500 {
		subject := randomText(8, "a a b B 1 _ . ( ) - ]")
		pattern := randomText(5, "a b . %a %d %W %p %. [ab] [^a] [a-c1] [%d_-] * + - ? ( ) (a) (.-) () %1 ^ $ %b() %f[%w] [ ] %")
		call := []string{"find, %q, %q", "match, %q, %q, 2", "gsub, %q, %q, '<%%0>'"}[random.IntN(3)]
		bodies = append(bodies, fmt.Sprintf("local r = {pcall(string."+call+")} return unpack(r[1] and r or {'error'})", subject, pattern))
	}
	printing(bodies).enter(t)
	compareLines(t, bodies, printedByUs(t), printedByKyua(t))
}
