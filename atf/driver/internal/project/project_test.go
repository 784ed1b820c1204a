package project

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/setting"
)

func TestMain(m *testing.M) {
	// The same inputs on every run, unless -rapid.seed says otherwise.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// settings has one of each kind.
type settings struct {
	Kyuafile  string           `name:"kyuafile" placeholder:"FILE" xor:"source"`
	Interface *model.Interface `name:"interface" xor:"source"`
	Config    string           `name:"config" placeholder:"FILE"`
	Profile   string           `name:"profile" file:"no"`
	Jobs      *int             `name:"jobs" syntax:"jobs"`
	FailFast  *bool            `name:"fail-fast"`
	Seed      *uint64          `name:"seed"`
	Scale     *float64         `name:"scale" file:"case"`
	Retries   *int             `name:"retries" syntax:"count" file:"case"`
	Timeout   *time.Duration   `name:"timeout" syntax:"duration" file:"case"`
	MaxMemory *model.Size      `name:"max-memory" syntax:"size" file:"case"`
	Args      []string         `name:"args" file:"case"`
	OnTimeout string           `name:"on-timeout" placeholder:"COMMAND"`
}

func schema() Schema {
	fields := func() []setting.Field { return setting.WithFrontEnd(&settings{}, &setting.FrontEnd{}) }
	return Schema{Fields: fields(), Check: func(key, text string, _ bool) error {
		all := fields()
		return all[slices.IndexFunc(all, func(f setting.Field) bool { return f.Key() == key })].Set(text)
	}}
}

func TestMistakesHaveALineAndAdvice(t *testing.T) {
	const cases = "[[cases]]\nmatch = 't'\n"
	for text, want := range map[string]string{
		"\njobs = ":                          "2: not valid TOML",
		"jobs = 1\n\njobs = 2":               "3: not valid TOML",
		"timeout = 10m":                      "1: not valid TOML",
		"leaks = fail # why":                 `1: not valid TOML: a string needs quotes, as in "fail"`,
		"a = 1\na = true # why":              `2: not valid TOML: key a is already defined`,
		`dir = "C:\Users\me"`:                `1: not valid TOML: a string with backslashes needs single quotes, as in 'C:\Users\me'`,
		"jobs =\u00a02":                      `1: not valid TOML: U+00A0 is no plain space`,
		"fail_fast = true":                   `1: unknown key "fail_fast"; did you mean "fail-fast"?`,
		"zzz = 1":                            `1: unknown key "zzz"; the settings are`,
		"'' = 1":                             `1: unknown key ""`,
		"[[case]]":                           `1: unknown key "case"; did you mean "cases"?`,
		"[fixtures.a]":                       `1: unknown key "fixtures"; did you mean "fixture"?`,
		"[profile.a]\n[profile.b]\njob = 1":  `3: unknown key "job"; did you mean "jobs"?`,
		"[profile.a.fixture.b]":              "1: fixture belongs at the top",
		"profile = 'ci'":                     "1: profile: want tables such as [profile.NAME], not a string",
		"[profile]\njobs = 1":                "2: a profile needs a name",
		"[[profile.ci]]":                     "1: a profile needs a name",
		"env = { A = 'b' }":                  "1: env belongs in [[cases]]",
		"jobs = true":                        `1: jobs: want a whole number, or "auto", not true or false`,
		"jobs = 0":                           "1: jobs: invalid number of jobs",
		"retries = '2'":                      "1: retries: want a whole number, not a string",
		"fail-fast = 'yes'":                  "1: fail-fast: want true or false, not a string",
		"seed = -1":                          "1: seed: -1 is out of range",
		"timeout = 00:10:00":                 "1: timeout: want seconds, or a string",
		"timeout = -1":                       "1: timeout: invalid duration",
		"timeout = nan":                      "1: timeout: invalid duration",
		"color = 'yes'":                      `1: color: unknown value "yes": want one of auto, always, never`,
		"args = '-a -b'":                     `1: args: want a list, such as ["-a", "-b"], not a string`,
		"args = [\n'a',\n3]":                 "3: args: want strings in the list, not a whole number",
		`args = ["\u0000"]`:                  "1: args: no argument, name or path can hold a NUL",
		"kyuafile = 'a'\ninterface = 'tap'":  "2: kyuafile and interface can't be used together",
		"[cases]\nmatch = 't'":               "1: cases: want [[cases]]",
		cases + "[[cases]]\nretries = 1":     "3: [[cases]] needs a filter",
		"[[cases]]\nmatch = []":              "1: [[cases]] needs a filter",
		"[[cases]]\nmatch = ['a',\n'b:']":    "3: match: Test case component in 'b:' is empty",
		cases + "jobs = 2":                   "3: jobs is for the whole run",
		cases + "lock = ['a']":               `3: unknown key "lock"; did you mean "locks"?`,
		cases + "[cases.env]\nPORT = 80":     "4: PORT: want a string in quotes, not a whole number",
		cases + "env = { 'A=B' = 'c' }":      `3: env: "A=B" cannot be the name`,
		"\n[fixture.a]\nready = ['b']":       "2: [fixture.a] needs a command",
		"[fixture.a]\ncommand = []":          "2: command: the command is empty",
		"[fixture.a]\ncomand = ['b']":        `2: unknown key "comand" in [fixture.a]; did you mean "command"?`,
		"[fixture.a]\ncommand = 'b --port'":  `2: command: want a list, such as ["b", "--port"]`,
		"[fixture.a]\ngrace = 'long'":        "2: grace: invalid duration",
		"#" + strings.Repeat("long", 1<<16):  " larger than the limit of 256 KiB",
		"a = " + strings.Repeat("[", 200000): "1: not valid TOML",
	} {
		if _, err := Parse("f", text, schema()); err == nil || !strings.HasPrefix(err.Error(), "f:"+want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestValuesAndPaths(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("it's here", 0o777); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join("it's here", Name)
	text := "\uFEFF" + strings.ReplaceAll(`jobs = 0x10
		timeout = 1_0.5
		max-memory = "2G"
		config = "none"
		events = "-"
		junit = "out/junit.xml"
		on-timeout = "./dump 'a b' {pid}"
		[fixture.a]
		command = ["./server", ""]
		timeout = 0
		env.B = """1
2"""
		env.A = ""
		[fixture.b]
		command = ["server"]
		dir = "data"`, "\n", "\r\n")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	f, err := Read(path, schema())
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for key, words := range f.top[0].Settings {
		got[key] = words[0].Text
	}
	words, _ := setting.Words(got["on-timeout"])
	got["on-timeout"] = strings.Join(words, "|")
	want := map[string]string{
		"jobs": "16", "timeout": "10.5", "max-memory": "2G", "config": "none", "events": "-",
		"junit": filepath.Join("it's here", "out", "junit.xml"), "on-timeout": filepath.Join(f.Dir, "dump") + "|a b|{pid}",
	}
	if diff := cmp.Diff(want, got); diff != "" || !filepath.IsAbs(f.Dir) {
		t.Error(f.Dir, diff)
	}
	if diff := cmp.Diff([]model.Fixture{
		{Name: "a", Command: []string{"./server", ""}, Dir: f.Dir, Env: []string{"B=1\n2", "A="}, Timeout: new(time.Duration(0))},
		{Name: "b", Command: []string{"server"}, Dir: filepath.Join(f.Dir, "data")},
	}, f.Fixtures); diff != "" {
		t.Error(diff)
	}
}

func TestAFixtureMayBeAProgramsOwn(t *testing.T) {
	f, err := Parse("f", "[[cases]]\nmatch = 't'\nneeds = ['database']", schema())
	if err != nil {
		t.Fatal(err)
	}
	if err := f.CheckNeeds([]*model.Program{{Sharing: model.Sharing{SetsUp: []string{"database"}}}}); err != nil {
		t.Error(err)
	}
	const want = "f:3: needs: there is no [fixture.database]; want one of server"
	if err := f.CheckNeeds([]*model.Program{{Sharing: model.Sharing{SetsUp: []string{"server"}}}}); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

type writtenCases struct {
	Match []string          `toml:"match"`
	Args  []string          `toml:"args"`
	Env   map[string]string `toml:"env"`
}

// The library writes a document in each of its styles, and the reader must get back what went in.
func TestWhatIsWrittenIsRead(t *testing.T) {
	anyText := rapid.StringMatching(`[^\x00]{0,6}`)
	someCases := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) writtenCases {
		return writtenCases{
			Match: rapid.SliceOfN(rapid.StringMatching(`[a-c*]{1,3}`), 1, 3).Draw(t, "match"),
			Args:  rapid.SliceOfN(anyText, 0, 3).Draw(t, "args"),
			Env:   rapid.MapOfN(rapid.StringMatching(`[^\x00=]{1,3}`), anyText, 0, 3).Draw(t, "env"),
		}
	}), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		top, own, name := someCases.Draw(t, "top"), someCases.Draw(t, "own"), rapid.StringN(1, 4, -1).Draw(t, "profile")
		var text strings.Builder
		encoder := toml.NewEncoder(&text).SetTablesInline(rapid.Bool().Draw(t, "inline")).SetArraysMultiline(rapid.Bool().Draw(t, "tall"))
		type table = map[string][]writtenCases
		if err := encoder.Encode(struct {
			Cases   []writtenCases   `toml:"cases"`
			Profile map[string]table `toml:"profile"`
		}{top, map[string]table{name: {"cases": own}}}); err != nil {
			t.Fatal(err)
		}
		f, err := Parse("f", text.String(), schema())
		if err != nil {
			t.Fatal(err, text.String())
		}
		sections, err := f.Sections(name)
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(text.String(), "\n")
		var got []writtenCases
		for _, s := range slices.DeleteFunc(sections, func(s *Section) bool { return s.Match == nil }) {
			read := writtenCases{Env: map[string]string{}}
			for _, match := range s.Match {
				if read.Match = append(read.Match, match.Text); !strings.Contains(lines[match.Line-1], "'"+match.Text+"'") {
					t.Fatalf("%q is not on line %d of\n%s", match.Text, match.Line, text.String())
				}
			}
			for _, arg := range s.Settings["args"] {
				read.Args = append(read.Args, arg.Text)
			}
			for _, entry := range s.Env {
				variable, value, _ := strings.Cut(entry, "=")
				read.Env[variable] = value
			}
			got = append(got, read)
		}
		if got, want := fmt.Sprintf("%q", got), fmt.Sprintf("%q", slices.Concat(top, own)); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

// checkAnyText is what holds for every input: no panic, and an error names a line that exists.
func checkAnyText(t rapid.TB, text string) {
	_, err := Parse("f", text, schema())
	if err == nil || len(text) > maxSize {
		return
	}
	found := regexp.MustCompile(`^f:(\d+): \S`).FindStringSubmatch(err.Error())
	if found == nil {
		t.Fatalf("no line in %q", err)
	}
	if line, _ := strconv.Atoi(found[1]); line < 1 || line > strings.Count(text, "\n")+1 {
		t.Fatalf("%q is outside the file", err)
	}
}

func TestAnyMixOfKeysAndValues(t *testing.T) {
	keys := slices.Concat(topKeys, casesKeys, fixtureKeys, []string{"a", "''", "jobs", "args", "junit", "on-timeout", "seed"})
	key := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(keys), 1, 3), func(parts []string) string { return strings.Join(parts, ".") })
	values := []string{"1", "inf", "''", "'a'", "true", "[]", "[[]]", "['a']", "[{}]", "[{match='a'}]", "{}", "{a={}}", "2020-01-01"}
	line := rapid.Custom(func(t *rapid.T) string {
		form := rapid.SampledFrom([]string{"[%s]%.0s", "[[%s]]%.0s", "%s = %s", "%s = %s"}).Draw(t, "form")
		return fmt.Sprintf(form, key.Draw(t, "key"), rapid.SampledFrom(values).Draw(t, "value"))
	})
	rapid.Check(t, func(t *rapid.T) { checkAnyText(t, strings.Join(rapid.SliceOfN(line, 0, 6).Draw(t, "lines"), "\n")) })
}

func FuzzParse(f *testing.F) {
	f.Add("jobs = 'auto'\nscale = 1e3\non-timeout = './a b'\n[profile.ci]\njunit = 'j'\n[[profile.ci.cases]]\nmatch = ['a:*']\n[profile.ci.cases.env]\nA = 'b'")
	f.Add("cases = [{ match = 'a', needs = ['b'], exclusive = true }]\n[fixture.b]\ncommand = ['c']\ntimeout = 1.5")
	f.Fuzz(func(t *testing.T, text string) { checkAnyText(t, text) })
}
