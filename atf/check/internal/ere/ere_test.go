package ere

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
)

func mustCompile(t *testing.T, pattern string) *Regexp {
	t.Helper()
	re, err := Compile(pattern)
	if err != nil {
		t.Fatalf("%s: %v", pattern, err)
	}
	return re
}

func TestMatch(t *testing.T) {
	for _, test := range []struct{ pattern, yes, no string }{
		{`\d`, "d", "1"},
		{`[\w]`, `\`, "a"},
		{`^[]a-]+$`, "]-a", "b"},
		{`^[[:xdigit:][.-.][=z=]]+$`, "fF-z0", "g"},
		{`^a{2,3}$`, "aaa", "aaaa"},
		{`^a{,1}$`, "", "aa"},
		{`^(ab|c)+?$`, "abcab", "abb"},
		{`a)`, "a)", "a"},
		{`\<is\>`, "it is.", "this"},
		{`[[:<:]]is[[:>:]]`, "it is.", "isle"},
		{`\bx\B`, "xy", "x y"},
		{`^\w\W\s\S$`, "_-\t.", "_a\t."},
		{`table { a }`, "table { a }", "table a"},
		{`^{$`, "{", "a{"},
		{`^..$`, "é", "e"},
		{`^(a|b)(.)\2\1$`, "axxa", "axxb"},
		{`^(a*)*b\1$`, "aaba", "abaa"},
		{`^(a)?b\1`, "aba", "b"},
		{`^(x(.))+\2$`, "xaxbb", "xaxba"},
	} {
		re := mustCompile(t, test.pattern)
		for line, want := range map[string]bool{test.yes: true, test.no: false} {
			if got, err := re.Match([]byte(line)); got != want || err != nil {
				t.Errorf("%s on %q: %v, %v", test.pattern, line, got, err)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for pattern, want := range map[string]string{
		`*a`: "nothing to repeat", `^*`: "nothing to repeat", `(a`: "not closed", `[a`: "not closed",
		`[[:foo:]]`: "no character class", `[z-a]`: "backwards", `a{2,1}`: "out of order", `a{1`: "a count",
		`a{99999999999}`: "above 32767", `(a)|\1`: "names no group", `(\1)`: "names no group", `a\`: "backslash",
		`((a{32767}){32767}){32767}`:       "parts",
		`a{0}{32767}{32767}{32767}`:        "parts",
		strings.Repeat("(", 100_000):       "nest",
		"a" + strings.Repeat("*", 100_000): "in a row",
	} {
		if _, err := Compile(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %v, want an error with %q", pattern, err, want)
		}
	}
}

// A backtracking matcher would never finish these.
func TestHardPatternsFinish(t *testing.T) {
	line := bytes.Repeat([]byte("a"), 1<<20)
	for _, pattern := range []string{`(a*)*b`, `(a|aa)+b`, `(.*){50}b`, `(a*)*\1b`, "a" + strings.Repeat("+", 100) + "b"} {
		if found, err := mustCompile(t, pattern).Match(line); found || err != nil {
			t.Errorf("%s: %v, %v", pattern, found, err)
		}
	}
}

func TestStateCacheIsCleared(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	line := make([]byte, 20_000)
	for i := range line {
		line[i] = "ab"[random.IntN(2)]
	}
	re := mustCompile(t, `a.{20}$`) // has 2^21 states
	for _, c := range []byte("ab") {
		line[len(line)-21] = c
		if found, _ := re.Match(line); found != (c == 'a') || len(re.automaton.states) > maxCache/2048+1 {
			t.Errorf("with %c: %v, and %d states kept", c, found, len(re.automaton.states))
		}
	}
}

func TestSearchIsBounded(t *testing.T) {
	re := mustCompile(t, `^(a|aa)*(b)c\2$`)
	re.search.steps = 1_000_000
	if _, err := re.Match([]byte(strings.Repeat("a", 100) + "bcx")); !errors.Is(err, ErrTooCostly) {
		t.Errorf("got %v, want ErrTooCostly", err)
	}
}

// The two engines share only the program, so each checks the other.
func FuzzEnginesAgree(f *testing.F) {
	f.Add(`(a|\<b*)+[^c-e]{1,2}$`, "ab bx")
	f.Add(`(.*)(^|x)\1\B`, "abxabc")
	f.Fuzz(func(t *testing.T, pattern, line string) {
		re, err := Compile(pattern)
		if err != nil || len(re.automaton.prog.code) > 1000 {
			return
		}
		search := newSearch(re.automaton.prog)
		search.steps = 100_000
		found, err := search.match([]byte(line))
		possible := re.automaton.match([]byte(line))
		if err == nil && found != possible && (found || re.search == nil) {
			t.Errorf("%q on %q: the search says %v, the automaton %v", pattern, line, found, possible)
		}
	})
}
