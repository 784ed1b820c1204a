package suite

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
)

// cTestList returns ctest's list of tests that have those properties, given as JSON.
func cTestList(properties string, names ...string) string {
	var tests []string
	for _, name := range names {
		quoted, _ := json.Marshal(name)
		tests = append(tests, fmt.Sprintf(`{"name": %s, "command": ["program"], "properties": [%s]}`, quoted, properties))
	}
	return `{"backtraceGraph": {}, "kind": "ctestInfo", "tests": [` + strings.Join(tests, ",") + `], "version": {"major": 1}}`
}

func fromCTestList(list string) (*Suite, error) {
	return (&cmakeBuild{dir: os.TempDir(), timeout: time.Hour, lacksInterpreterCache: map[string]bool{}}).suite([]byte(list))
}

func selectedBy(s *Suite, text string) (ids []string) {
	filter, err := NewFilter(s, []string{text}, nil)
	if err != nil {
		return []string{err.Error()}
	}
	for _, p := range filter.Programs(s.Programs) {
		if filter.Match(model.CaseID{Program: p.ID, Name: model.MainCase}) {
			ids = append(ids, p.ID)
		}
	}
	return ids
}

func TestWhereAGoogleTestIsDefinedIsNoWarning(t *testing.T) {
	s, err := fromCTestList(cTestList(`{"name": "DEF_SOURCE_LINE", "value": "a.cc:1"}`, "a"))
	if err != nil || len(s.Warnings) > 0 {
		t.Errorf("got %v, %v", s, err)
	}
}

func TestEachCTestIsSelectedAloneByItsID(t *testing.T) {
	name := rapid.StringMatching(`(a|1|/|\.|\.\.|:|:main|\*|\[a\]|\{|\\| |-){0,3}`)
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(name, 1, 30).Draw(t, "names")
		s, err := fromCTestList(cTestList("", names...))
		if err != nil || len(s.Programs) != len(names) {
			t.Fatalf("got %v, %v", s, err)
		}
		for i, p := range s.Programs {
			if got := selectedBy(s, p.ID+":main"); !slices.Equal(got, []string{p.ID}) {
				t.Fatalf("the ID of %q selects %q", p.ID, got)
			}
			// NAME:main is taken for the ID of NAME first.
			if name := names[i]; name != "" && !strings.HasSuffix(name, ":main") && !slices.Contains(selectedBy(s, name), p.ID) {
				t.Fatalf("%q does not select %q", name, p.ID)
			}
		}
	})
}

func TestCTestFilters(t *testing.T) {
	s, err := fromCTestList(cTestList("", "ns::a b", "ns::c", "ns", "ns/x", "All/Suite.Test/0", "twice", "twice", "twice/1"))
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string][]string{
		"ns":      {"ns"},
		"ns::*":   {"ns::a b", "ns::c"},
		"*Suite*": {"All/Suite.Test/0"},
		"All":     {"All/Suite.Test/0"},
		"twice":   {"twice/2", "twice/3", "twice/1"},
		"program": nil,
	} {
		if got := selectedBy(s, text); !slices.Equal(got, want) {
			t.Errorf("%q selects %q, want %q", text, got, want)
		}
	}
}

func TestCTestTimeouts(t *testing.T) {
	for value, want := range map[string]time.Duration{"0.0": 0, "1.5": 1500 * time.Millisecond, "-1": time.Hour, "1e-12": 1, "1e300": 1 << 32 * time.Second} {
		s, err := fromCTestList(cTestList(`{"name": "TIMEOUT", "value": `+value+`}`, "t"))
		if err != nil || s.Programs[0].Metadata.Limit() != want {
			t.Errorf("TIMEOUT %s: got %v, %v; want %v", value, s, err, want)
		}
	}
	dir := t.TempDir()
	for _, step := range []struct {
		file, text string
		want       time.Duration
	}{
		{"other", "TimeOut: 5\n", 0},
		{"DartConfiguration.tcl", "SubmitTimeOut: 1\r\nTimeOut: 1500\r\n# TimeOut: 2\r\n", 1500 * time.Second},
		{"CTestConfiguration.ini", "TimeOut: 7.9\n", 7 * time.Second},
	} {
		if err := os.WriteFile(filepath.Join(dir, step.file), []byte(step.text), 0o666); err != nil {
			t.Fatal(err)
		}
		if got := readCMakeBuild(dir, "").timeout; got != step.want {
			t.Errorf("with %s the default is %v, want %v", step.file, got, step.want)
		}
	}
}

// This is what CMake's manual says, and ctest 4 does. ctest 3.25 appends to the inherited value.
func TestAnUnsetVariableIsEmptyToAppendTo(t *testing.T) {
	t.Setenv("INHERITED", "old")
	s, err := fromCTestList(cTestList(`{"name": "ENVIRONMENT_MODIFICATION", "value": ["INHERITED=unset:", "INHERITED=path_list_append:new"]}`, "t"))
	if err != nil || !slices.Contains(s.Programs[0].Env, "INHERITED=new") {
		t.Errorf("got %v, %v", s, err)
	}
}

const someProperties = `{"name": "WILL_FAIL", "value": true}, {"name": "DEPENDS", "value": ["a"]}, {"name": "SKIP_RETURN_CODE", "value": 7},
	{"name": "ENVIRONMENT_MODIFICATION", "value": ["A=set:b"]}, {"name": "REQUIRED_FILES", "value": ["../f"]}, {"name": "NEW", "value": {}}`

func TestAMalformedCTestListIsRefused(t *testing.T) {
	whole := cTestList(someProperties, "a", "b")
	if s, err := fromCTestList("noise {" + whole + "more"); err != nil || len(s.Programs) != 2 || len(s.Warnings) != 1 {
		t.Fatalf("got %v, %v", s, err)
	}
	for _, list := range []string{
		whole + whole, cTestList(""), strings.Replace(whole, `"major": 1`, `"major": 2`, 1),
		cTestList(`{"name": "WILL_FAIL", "value": "yes"}`, "a"), cTestList(`{"name": "FAIL_REGULAR_EXPRESSION", "value": "no"}`, "a"),
	} {
		if _, err := fromCTestList(list); err == nil {
			t.Errorf("accepted %s", list)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		cut := whole[:rapid.IntRange(0, len(whole)-1).Draw(t, "length")]
		if _, err := fromCTestList(cut); err == nil {
			t.Fatalf("accepted %s", cut)
		}
	})
}

func FuzzCTestList(f *testing.F) {
	f.Add(cTestList(someProperties, "a", "a", "a/1", ""))
	f.Fuzz(func(t *testing.T, list string) {
		s, err := fromCTestList(list)
		if err != nil {
			return
		}
		for _, p := range s.Programs {
			if got := selectedBy(s, p.ID+":main"); !slices.Equal(got, []string{p.ID}) {
				t.Fatalf("the ID of %q selects %q", p.ID, got)
			}
			if p.Path == "" && p.CTest.Problem == "" && !p.CTest.Disabled && len(p.Args) == 0 {
				t.Fatalf("%q has nothing to run, and no reason", p.ID)
			}
		}
	})
}
