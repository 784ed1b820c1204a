package suite

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/atf/model"
)

// sample returns a suite and its cases, from IDs that are split at their last colon.
func sample(root, ids string) (*Suite, []model.Case) {
	s := &Suite{Root: root, buildRoot: root}
	var cases []model.Case
	for id := range strings.FieldsSeq(ids) {
		colon := strings.LastIndexByte(id, ':')
		if n := len(s.Programs); n == 0 || s.Programs[n-1].ID != id[:colon] {
			s.Programs = append(s.Programs, &model.Program{ID: id[:colon], Path: filepath.Join(root, id[:colon])})
		}
		cases = append(cases, model.Case{Program: s.Programs[len(s.Programs)-1], Name: id[colon+1:]})
	}
	return s, cases
}

func caseIDs(cases []model.Case) string {
	var ids []string
	for _, c := range cases {
		ids = append(ids, c.ID().String())
	}
	return strings.Join(ids, " ")
}

// apply narrows as a run does: programs first, and then the cases of those that are left.
func apply(f *Filter, s *Suite, cases []model.Case) string {
	listed := map[*model.Program]bool{}
	for _, program := range f.Programs(s.Programs) {
		listed[program] = true
	}
	result := caseIDs(f.Cases(slices.DeleteFunc(slices.Clone(cases), func(c model.Case) bool { return !listed[c.Program] })))
	for _, u := range f.Unmatched() {
		result += fmt.Sprintf(" !%s%v", u.Pattern, u.Suggestions)
	}
	for _, u := range f.UnmatchedExclusions() {
		result += fmt.Sprintf(" !-%s%v", u.Pattern, u.Suggestions)
	}
	return strings.TrimSpace(result)
}

const sampleIDs = "p:one p:two pq:one lib/net/dns:slow lib/str:A/b[0] ./dot/t:main bad:__test_cases_list__ x:y:main"

func TestFilter(t *testing.T) {
	dir := tree{"top/lib/str": ""}.enter(t)
	s, cases := sample(filepath.Join(dir, "top"), sampleIDs)
	const lib = "lib/net/dns:slow lib/str:A/b[0]"
	for patterns, want := range map[string]string{
		"":                       sampleIDs,
		".":                      sampleIDs,
		"top":                    sampleIDs,
		"p":                      "p:one p:two",
		"./p:two p:two":          "p:two",
		"lib/ lib/net":           lib,
		"dot":                    "./dot/t:main",
		"top/lib/":               lib,
		"top/lib/s*":             "lib/str:A/b[0]",
		"p*":                     "p:one p:two pq:one",
		"p:{one,two}":            "p:one p:two",
		"*:slow":                 "lib/net/dns:slow bad:__test_cases_list__",
		"**/dns":                 "lib/net/dns:slow",
		"lib/str:A*":             "lib/str:A/b[0]",
		"lib/str:A/b[0]":         "lib/str:A/b[0]",
		"bad:any":                "bad:__test_cases_list__",
		"x:y":                    "x:y:main",
		"x:y:main":               "x:y:main",
		"lib -lib/net":           "lib/str:A/b[0]",
		"p -*:one":               "p:two",
		"p:one -p":               "",
		"p -p:tow":               "p:one p:two !-p:tow[p:two]",
		"p -lbi":                 "p:one p:two !-lbi[lib]",
		"p -pq:unknowable":       "p:one p:two",
		"p:one -p:two":           "p:one",
		"p -p -p:one":            "",
		"bad -bad:unknowable":    "bad:__test_cases_list__",
		"p:tow":                  "!p:tow[p:two]",
		"dns":                    "!dns[lib/net/dns]",
		"lbi/str:x":              "!lbi/str:x[lib/str:x]",
		"li":                     "!li[lib]",
		"pq elsewhere/nothing [": "pq:one !elsewhere/nothing[] ![[]",

		filepath.Join(dir, "top", "lib", "net") + "/dns:slow": "lib/net/dns:slow",
	} {
		var include, exclude []string
		for word := range strings.FieldsSeq(patterns) {
			if excluded, ok := strings.CutPrefix(word, "-"); ok {
				exclude = append(exclude, excluded)
			} else {
				include = append(include, word)
			}
		}
		f, err := NewFilter(s, include, exclude)
		must(t, err)
		wantEqual(t, patterns, apply(f, s, cases), want)
	}
}

func TestKyuaFilter(t *testing.T) {
	s, cases := sample("/top", sampleIDs)
	for patterns, want := range map[string]string{
		"lib// p:two":     "p:two lib/net/dns:slow lib/str:A/b[0]",
		"./dot":           "./dot/t:main",
		"p* dot ./p/ lib": "lib/net/dns:slow lib/str:A/b[0] !./p[] !dot[] !p*[]",
		"bad:any lib:one": "!bad:any[] !lib:one[]",
		"p/ p":            "Duplicate filter 'p'",
		"p:one p":         "Filters 'p' and 'p:one' are not disjoint",
		"lib/net:x lib":   "Filters 'lib' and 'lib/net:x' are not disjoint",
		"/p":              "Program name '/p' must be relative to the test suite, not absolute",
		":a":              "Program name component in ':a' is empty",
		"p:":              "Test case component in 'p:' is empty",
	} {
		f, err := NewKyuaFilter(strings.Fields(patterns))
		if err != nil {
			wantEqual(t, patterns, err.Error(), want)
			continue
		}
		wantEqual(t, patterns, apply(f, s, cases), want)
	}
}

// A pattern that matches a case must not keep its program from being listed.
func FuzzFilter(f *testing.F) {
	f.Add("lib/**/d?s:{slow,x}", "p*")
	f.Add(`./p:[a-z]\ne`, "*:two")
	s, cases := sample(f.TempDir(), sampleIDs)
	f.Fuzz(func(t *testing.T, include, exclude string) {
		filter, err := NewFilter(s, []string{include}, []string{exclude})
		if err != nil {
			return
		}
		direct := caseIDs(filter.Cases(cases))
		if staged, _, _ := strings.Cut(apply(filter, s, cases), "!"); strings.TrimSpace(staged) != direct {
			t.Errorf("in stages %q; directly %q", staged, direct)
		}
	})
}

// BenchmarkSelect's time per case should not grow with the count.
func BenchmarkSelect(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			ids := make([]string, n)
			for i := range ids {
				ids[i] = fmt.Sprintf("d%d/t%d:main", i/100, i)
			}
			s, cases := sample("/top", strings.Join(ids, " "))
			for b.Loop() {
				f, err := NewFilter(s, append(ids, "d1/mistake"), []string{"**/t7*"})
				must(b, err)
				f.Programs(s.Programs)
				part, _ := Shard(f.Cases(cases), 1, 8, nil)
				Shuffle(part, 1)
				f.Unmatched()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/case")
		})
	}
}
