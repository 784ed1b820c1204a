package github

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// hasCommand reads a stream by the runner's rules.
func hasCommand(stream string) bool {
	for _, line := range strings.FieldsFunc(stream, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") {
			return true
		}
	}
	return false
}

func escape(s string) string { return string(Escape([]byte(s), new(Line), new(Line))) }

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"::error::x\n":              `:\u003aerror::x` + "\n",
		"a\r \t\u3000::add-mask::x": "a\r \t\u3000" + `:\u003aadd-mask::x`,
		"a ###[error]x":             `a ###\u005berror]x`,
		"std::string #[a] ## [b]":   "std::string #[a] ## [b]",
	} {
		if got := escape(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestNoWritesAddUpToACommand(t *testing.T) {
	pieces := rapid.SampledFrom([]string{":", "::", "#", "##", "[", "\n", "\r", " ", "\u00a0", "\xc2", "\xa0", "x"})
	rapid.Check(t, func(t *rapid.T) {
		var own [2]Line
		var shared Line
		var streams [2]string
		var merged string
		for _, piece := range rapid.SliceOfN(pieces, 50, 200).Draw(t, "pieces") {
			to := rapid.IntRange(0, 1).Draw(t, "stream")
			written := string(Escape([]byte(piece), &own[to], &shared))
			streams[to], merged = streams[to]+written, merged+written
		}
		if hasCommand(streams[0]) || hasCommand(streams[1]) || hasCommand(merged) {
			t.Fatalf("there is a command in %q or %q", streams, merged)
		}
	})
}

func FuzzEscape(f *testing.F) {
	f.Add("\\##[error]\n\u2003::x::")
	f.Fuzz(func(t *testing.T, text string) {
		if hasCommand(escape(text)) {
			t.Errorf("there is a command in %q", escape(text))
		}
		encoded, _ := json.Marshal(text)
		var want, got string
		_ = json.Unmarshal(encoded, &want)
		if err := json.Unmarshal([]byte(escape(string(encoded))), &got); err != nil || got != want {
			t.Errorf("as JSON, %q became %q: %v", want, got, err)
		}
	})
}
