package caseorder

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
)

// parse makes a case of each word: its name, then after commas its time and its traits.
func parse(t *testing.T, script string) (cases []model.Case, estimates Estimates) {
	estimates = Estimates{}
	for word := range strings.FieldsSeq(script) {
		parts := strings.Split(word, ",")
		c := model.Case{Program: &model.Program{ID: parts[0]}, Name: model.MainCase, Metadata: &model.Metadata{}}
		s := &c.Program.Sharing
		lists := map[string]*[]string{"lock": &s.Locks, "after": &s.After, "needs": &s.Needs, "sets": &s.SetsUp, "cleans": &s.CleansUp}
		for _, part := range parts[1:] {
			if key, name, isList := strings.Cut(part, "="); isList {
				*lists[key] = append(*lists[key], name)
			} else if part == "exclusive" {
				c.Metadata.Exclusive = true
			} else if d, err := time.ParseDuration(part); err == nil {
				estimates[c.ID()] = d
			} else {
				t.Fatal(err)
			}
		}
		cases = append(cases, c)
	}
	return cases, estimates
}

func TestLongestFirst(t *testing.T) {
	for name, c := range map[string]struct {
		jobs         int
		script, want string
	}{
		"long ones at the end":   {2, "a,1s b,1s c,5s d,9s", "d c a b"},
		"one job":                {1, "a,1s b,1s c,5s d,9s", "a b c d"},
		"a job for each":         {4, "a,1s b,1s c,5s d,9s", "a b c d"},
		"no estimates":           {2, "a b c,lock=x d,lock=x", "a b c d"},
		"new cases count short":  {2, "a b,20ms c d,9s", "d a b c"},
		"noise in short cases":   {2, "a,11ms b,45ms c,20ms d,30ms", "a b c d"},
		"noise in long cases":    {2, "a,1s b,60s c,61s d,60.5s", "b c d a"},
		"the holders of a lock":  {2, "a,3s b,1s c,2s,lock=x d,1s,lock=y e,2s,lock=x", "c e a b d"},
		"exclusive cases stay":   {2, "a b,1s,exclusive c,9s,exclusive d,5s", "d a b c"},
		"what a long one awaits": {2, "a,3s b,1s c,1s,after=b d,5s,after=c", "b c d a"},
		"a long set-up chain":    {2, "a,3s b,1s,sets=f c,1s,needs=f d,4s,cleans=f", "b c d a"},
		"a fixture's users":      {2, "a b,needs=f c d,5s e,9s,needs=f", "e d b a c"},
		"and their fixtures'":    {2, "a b,needs=g c,needs=h d,needs=f,needs=g e,9s,needs=f", "e b d a c"},
		"a circle":               {2, "a b,1s,after=c c,1s,after=b", "b c a"},
	} {
		t.Run(name, func(t *testing.T) {
			cases, estimates := parse(t, c.script)
			var got []string
			for _, c := range LongestFirst(cases, estimates, c.jobs) {
				got = append(got, c.Program.ID)
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("got %v, want %s", got, c.want)
			}
		})
	}
}

func TestShortestRun(t *testing.T) {
	for script, want := range map[string]time.Duration{
		"a,1s b,1s c,1s d,1s":              2 * time.Second,
		"a,1s b,9s":                        9 * time.Second,
		"a,1s b,1s c,3s,exclusive":         4 * time.Second,
		"a,2s,lock=x b,2s,lock=x c,1s":     4 * time.Second,
		"a,1s b,2s,after=a c,3s,after=b d": 6 * time.Second,
	} {
		cases, estimates := parse(t, script)
		if got := ShortestRun(cases, estimates, 2); got != want {
			t.Errorf("%s: got %v, want %v", script, got, want)
		}
	}
}

func TestManyShortCasesAndAFewLongEndNearTheBestTime(t *testing.T) {
	const jobs = 4
	rapid.Check(t, func(t *rapid.T) {
		times := slices.Concat(
			rapid.SliceOfN(rapid.IntRange(10, 100), 200, 400).Draw(t, "short"),
			rapid.SliceOfN(rapid.IntRange(500, 10_000), 1, jobs).Draw(t, "long"))
		cases, estimates := make([]model.Case, len(times)), Estimates{}
		total := 0
		for i, ms := range times {
			cases[i] = model.Case{Program: &model.Program{}, Name: fmt.Sprint(i)}
			estimates[cases[i].ID()], total = time.Duration(ms)*time.Millisecond, total+ms
		}
		busyUntil := make([]time.Duration, jobs)
		for _, c := range LongestFirst(cases, estimates, jobs) {
			busyUntil[0] += estimates[c.ID()]
			delete(estimates, c.ID())
			slices.Sort(busyUntil)
		}
		best := time.Duration(max(total/jobs, slices.Max(times))) * time.Millisecond
		if took := busyUntil[jobs-1]; took > best*11/10 || len(estimates) > 0 {
			t.Fatalf("took %v, where the best is %v, and left %d cases out", took, best, len(estimates))
		}
	})
}
