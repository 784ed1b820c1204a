package ere

import (
	"flag"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

var (
	seed   = flag.Uint64("seed", 1, "of the patterns compared with ATF's atf-check")
	rounds = flag.Int("rounds", 100, "of 200 patterns each")
)

// askATF returns what atf-check says of many patterns and one line.
func askATF(t *testing.T, line string, patterns ...string) string {
	t.Helper()
	var args []string
	for _, pattern := range patterns {
		args = append(args, "-o", "match:"+pattern)
	}
	var stderr strings.Builder
	cmd := exec.Command(testenv.Peer(t, "/usr/libexec/atf-check"), append(args, "printf", `%s\n`, line)...)
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 {
		t.Fatal(err)
	}
	return stderr.String()
}

type generator struct{ *rand.Rand }

// words returns from 1 to most picks of a list.
func (g generator) words(list string, most int) string {
	choices, text := strings.Fields(list), ""
	for range 1 + g.IntN(most) {
		text += choices[g.IntN(len(choices))]
	}
	return strings.ReplaceAll(text, "␣", " ")
}

const (
	atoms = `a a a b b ␣ _ - 1 . . ] } é \. \\ \d \n \{ \w \W \s \S [ab] [^a] [a-c] []a] [^]␣] [a-] [\w] [--1] ` +
		`[[:alpha:]] [^[:space:]] [[:punct:][:digit:]] [[:print:]] [[.a.]-b] [[=b=]] [é]`
	anchors = `^ $ \< \> \b \B \' \` + "`"
	repeats = `* * + ? {2} {0,1} {1,} {,2} {0} {1,3}`
	scraps  = `a b ( ( ) ) [ [ ] ] [^ - - ^ $ | * + ? \ \1 \b {1} {2,1} {1, {,} [: :] alpha [:digit:] [. .] [= =] . z`
)

// wellFormed keeps anchors out of repeated groups, where glibc loses them: it
// finds (^a){2} in "aa".
func (g generator) wellFormed(depth int, repeated bool) (pattern string) {
	for range 1 + g.IntN(3) {
		repeat := ""
		if g.IntN(3) == 0 {
			repeat = g.words(repeats, 1)
		}
		switch roll := g.IntN(10); {
		case roll < 2 && !repeated:
			pattern += g.words(anchors, 1)
		case roll < 4 && depth > 0:
			pattern += "(" + g.wellFormed(depth-1, repeated || repeat != "") + ")" + repeat
		default:
			pattern += g.words(atoms, 1) + repeat
		}
	}
	if g.IntN(6) == 0 {
		pattern += "|" + g.wellFormed(0, repeated)
	}
	return pattern
}

func (g generator) pattern() string {
	switch g.IntN(5) {
	case 0:
		return g.words(scraps, 6)
	case 1:
		group := func() string { return "(" + g.words(`a b . [ab] \w a+ .+ b* a|b ab|a`, 2) + ")" }
		return g.words(`^ \< a .*`, 1) + group() + group() + g.words(`\1 \2 \1 \2 ␣ . b?`, 3) + g.words(`$ \> b?`, 1)
	}
	return g.wellFormed(2, false)
}

func TestAgreesWithATF(t *testing.T) {
	testenv.Slow(t)
	g := generator{rand.New(rand.NewPCG(*seed, 0))}
	counts := map[bool]int{}
	for range *rounds {
		line := g.words(`a a a a b b b ␣ ␣ _ - 1 . ] \ é d w ) ^`, 9)[g.IntN(2):]
		var valid, invalid []string
		for range 200 {
			pattern := g.pattern()
			if _, err := Compile(pattern); err != nil {
				invalid = append(invalid, pattern)
			} else {
				valid = append(valid, pattern)
			}
		}
		for _, pattern := range invalid[:min(2, len(invalid))] {
			if !strings.Contains(askATF(t, line, pattern), "Invalid regular expression") {
				t.Errorf("we refuse %s, and ATF does not", pattern)
			}
		}
		answer := askATF(t, line, valid...)
		if _, refusal, ok := strings.Cut(answer, "ERROR"); ok {
			t.Errorf("ATF refuses what we accept%s", refusal)
			continue
		}
		for _, pattern := range valid {
			want := !strings.Contains(answer, "Fail: regexp "+pattern+" not in stdout\n")
			if got, err := mustCompile(t, pattern).Match([]byte(line)); got != want || err != nil {
				t.Errorf("%s on %q: %v, %v; ATF says %v", pattern, line, got, err, want)
			}
			counts[want]++
		}
	}
	if min(counts[true], counts[false]) < 20**rounds {
		t.Errorf("the patterns are one-sided: %v", counts)
	}
}
