package driver

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
)

func enterTree(t testing.TB, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func overridesOf(t testing.TB, text string, given Settings, programs ...*model.Program) *overrides {
	enterTree(t, map[string]string{"atfrun.toml": text})
	p, err := readProject(given)
	if err != nil {
		t.Fatal(err)
	}
	o, err := newOverrides(&Source{Suite: &suite.Suite{Root: ".", Programs: programs}, Config: &suite.Config{}, Settings: p.settings(), project: p})
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestCasesWithTheSameMatchesShareACopy(t *testing.T) {
	program := &model.Program{ID: "t", Args: []string{"own"}, Sharing: model.Sharing{Locks: []string{"a"}, SetsUp: []string{"db"}}}
	o := overridesOf(t, `
		args = ["top"]
		timeout = 1
		grace = 2
		[[cases]]
		match = "t:*"
		args = ["whole"]
		needs = ["db", "server"]
		[[cases]]
		match = ["t:x*", "t:*1"]
		args = ["some"]
		locks = ["a", "b"]
		timeout = 3
		leaks = "fail"
		exclusive = true`, Settings{Args: []string{"flag"}, Grace: new(time.Minute)}, program)

	listed := o.forListing([]*model.Program{program})[0]
	var cases []model.Case
	for _, name := range []string{"x1", "x2", "y"} {
		cases = append(cases, model.Case{Program: listed, Name: name, Metadata: &program.Metadata})
	}
	o.apply(o.apply(cases))
	if cases[0].Program != cases[1].Program || cases[0].Metadata != cases[1].Metadata || cases[2].Program != listed {
		t.Error("the cases do not share their copies")
	}
	describe := func(p *model.Program, m *model.Metadata) string {
		return fmt.Sprint(p.Args, p.Sharing.Locks, p.Sharing.Needs, m.Exclusive)
	}
	got := []string{describe(program, &program.Metadata), describe(cases[0].Program, cases[0].Metadata), describe(listed, cases[2].Metadata)}
	if diff := cmp.Diff([]string{"[own] [a] [] false", "[own top whole some flag] [a b] [server] true", "[own top whole flag] [a] [server] false"}, got); diff != "" {
		t.Error(diff)
	}
	for i, want := range map[int]string{0: "3s 1m0s fail", 2: "1s 1m0s report"} {
		if options := o.optionsFor(cases[i]); fmt.Sprint(*options.Timeout, options.Grace, options.Leaks) != want {
			t.Errorf("%s has %+v, want %s", cases[i].Name, options, want)
		}
	}
}

func TestFiltersMeanTheSameAnywhereInAGoModule(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil || testing.Short() {
		t.Skip("this builds packages with the go command")
	}
	tests := func(name string) string {
		return "package " + name + "\nimport \"testing\"\nfunc TestA(*testing.T) {}\nfunc TestSlow(*testing.T) {}\n"
	}
	enterTree(t, map[string]string{
		"atfrun.toml": "not read = ", "m/go.mod": "module example.com/m\n", "m/top_test.go": tests("m"), "m/store/s_test.go": tests("store"),
		"other/go.mod": "module example.com/other\n", "other/sub/file": "",
		"m/atfrun.toml": `exclude = ["store:TestSlow", ".:TestSlow"]
			cases = [
				{ match = ".", locks = ["top"] },
				{ match = "store", locks = ["dir"] },
				{ match = "example.com/m/store:TestA", locks = ["import"] },
				{ match = "./...:TestA", locks = ["all"] },
				{ match = "store:TestB" },
				{ match = "stoer" },
			]`,
	})
	top, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ dir, filter, want string }{
		{"m", "./...", ".:TestA [top all]; store:TestA [dir import all]; line 7; line 8"},
		{"m", ".", ".:TestA [top all]"},
		{"m", "store:TestA/sub", "store:TestA/sub [dir import all]; line 7"},
		{"m/store", ".", ".:TestA [dir import all]; line 7"},
		{"m/store", "..", "example.com/m:TestA [top all]"},
	} {
		t.Chdir(filepath.Join(top, test.dir))
		source, err := Load(t.Context(), Settings{Config: "none", Filters: []string{test.filter}}, io.Discard)
		if err != nil {
			t.Fatal(err)
		}
		d, err := New(source, Options{})
		if err != nil {
			t.Fatal(err)
		}
		listing, err := d.List(t.Context())
		if closeErr := d.Close(); err != nil || closeErr != nil {
			t.Fatal(err, closeErr)
		}
		var got []string
		for _, c := range listing.Cases {
			got = append(got, fmt.Sprint(c.ID(), c.Program.Sharing.Locks))
		}
		for _, warning := range listing.Warnings {
			_, rest, _ := strings.Cut(warning.Text, "atfrun.toml:")
			got = append(got, "line "+strings.Split(rest, ":")[0])
		}
		if got := strings.Join(got, "; "); got != test.want {
			t.Errorf("%s in %s: got %s, want %s", test.filter, test.dir, got, test.want)
		}
	}
	t.Chdir(filepath.Join(top, "other", "sub"))
	if path := findProject(""); path != "" {
		t.Errorf("%s is above the module", path)
	}
}

// BenchmarkOverrides has a thousand programs, and a table that names each.
func BenchmarkOverrides(b *testing.B) {
	for _, size := range []int{100, 1000} {
		b.Run(fmt.Sprint(size*1000, "cases"), func(b *testing.B) {
			text := "[[cases]]\nmatch = '*:*7'\nexclusive = true\n"
			var programs []*model.Program
			var cases []model.Case
			for i := range 1000 {
				program := &model.Program{ID: fmt.Sprint("t", i)}
				programs, text = append(programs, program), text+fmt.Sprintf("[[cases]]\nmatch = 't%d'\ntimeout = %[1]d\n", i)
				for j := range size {
					cases = append(cases, model.Case{Program: program, Name: fmt.Sprint("case", j), Metadata: &program.Metadata})
				}
			}
			for b.Loop() {
				o := overridesOf(b, text, Settings{}, programs...)
				o.apply(o.filter(&suite.Filter{}, cases))
			}
		})
	}
}
