package suite

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
)

const script = "#!/bin/sh\n"

func netbsdTree() tree {
	return tree{
		"Atffile": atfHeader + `# a comment
			prop: test-suite = first
			prop:test-suite="Net\"BSD" # the last wins
			prop: other = ignored
			conf: a = "x = y"
			tp: sub
			tp-glob: t_?[ab]*
			tp-glob: none*
			tp: "absent"`,
		"t_2b": script, "t_1a": script, "t_1c": script, "t_1a.c": "", ".t_1a": script, "at_1a": script,
		"sub/Atffile": atfSuite + "tp-glob: *", "sub/t": script, "sub/.hidden": script,
	}
}

func TestAtffile(t *testing.T) {
	dir := netbsdTree().enter(t)
	program := func(id, suite string, variables map[string]string) *model.Program {
		return &model.Program{ID: id, Path: filepath.Join(dir, id), Suite: suite, Dialect: model.ATFRun, Variables: variables}
	}
	conf := map[string]string{"a": "x = y"}
	wantEqual(t, "programs", mustLoad(t, ".", Options{}).Programs, []*model.Program{
		program("sub/t", "s", map[string]string{}),
		program("t_1a", `Net"BSD`, conf), program("t_2b", `Net"BSD`, conf), program("absent", `Net"BSD`, conf),
	})

	s := mustLoad(t, ".", Options{Entries: []string{"./t_1c", "sub/", "sub/t", filepath.Join(dir, "t_2b")}})
	wantEqual(t, "entries", programIDs(s.Programs), "t_1c sub/t sub/t t_2b")
	wantEqual(t, "this directory", len(mustLoad(t, ".", Options{Entries: []string{"."}}).Programs), 4)
}

func TestAtffileErrors(t *testing.T) {
	tree{"bare/t": script, "bad/Atffile": atfSuite + "\nwhat"}.enter(t)
	for text, want := range map[string]string{
		"":                               "Atffile:1: the first line must be",
		"tp: t":                          "Atffile:1: the first line must be",
		confHeader:                       "Atffile:1: the first line must be",
		atfHeader + "tp: t":              "Atffile:1: the test-suite property is missing",
		atfSuite + "conf:\u00a0a\u00a0b": "Atffile:4: the line has a no-break space",
		atfSuite + "tp: a b":             `Atffile:4: want "tp: NAME"`,
		atfSuite + "program: a":          `Atffile:4: want "tp: NAME"`,
		atfSuite + "conf: a = \"b":       "Atffile:4: the closing double quote is missing",
		atfSuite + "tp: ../t":            `Atffile:4: tp "../t": want the name`,
		atfSuite + "tp-glob: t_[":        `Atffile:4: tp-glob "t_[" is not a valid pattern`,
		atfSuite + "tp: bare":            "Atffile:4: a directory needs an Atffile of its own: bare/Atffile",
		atfSuite + "tp: t\ntp: bad":      "bad/Atffile:5: want",
		atfSuite + strings.Repeat("tp-glob: x\n", 1001): "Atffile:1004: more than 1000 tp-glob lines",
	} {
		tree{"Atffile": text}.write(t, ".")
		_, err := Load(t.Context(), ".", Options{})
		wantError(t, err, want)
	}
}

func TestAtffileCycle(t *testing.T) {
	tree{"Atffile": atfSuite + "tp: loop"}.enter(t)
	symlink(t, ".", "loop")
	_, err := Load(t.Context(), ".", Options{})
	wantError(t, err, "Atffile:4: cycle")
}

func quoteATF(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

func TestQuotedValuesSurvive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[a-c \t:=#"\\é]*`)
		want := rapid.MapOf(text, text).Draw(t, "variables")
		file := confHeader
		for name, value := range want {
			file += quoteATF(name) + "=" + quoteATF(value) + " # \"\n"
		}
		got, err := parseATFConfig("f", file)
		if err != nil || len(got) != len(want) {
			t.Fatalf("got %q, %v", got, err)
		}
		for name, value := range want {
			if got[name] != value {
				t.Fatalf("%q is %q; want %q", name, got[name], value)
			}
		}
	})
}

func FuzzATFFiles(f *testing.F) {
	f.Add(netbsdTree()["Atffile"])
	f.Add(confHeader + "a = \"b\\\"\" # c")
	f.Fuzz(func(t *testing.T, text string) {
		_, atffileErr := parseAtffile("f", text)
		_, configErr := parseATFConfig("f", text)
		if atffileErr == nil && configErr == nil {
			t.Error("accepted as both kinds of file")
		}
		for _, err := range []error{atffileErr, configErr} {
			if err == nil {
				continue
			}
			line, _ := strconv.Atoi(strings.Split(err.Error(), ":")[1])
			if line < 1 || line > strings.Count(text, "\n")+1 {
				t.Errorf("no such line: %v", err)
			}
		}
	})
}
