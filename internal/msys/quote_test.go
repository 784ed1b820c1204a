package msys

import (
	"slices"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func modelOf(r runtime, noglob bool) model {
	return model{runtime: r, noglob: noglob, files: []string{"a", "a.c", "b.c"}}
}

// These are what the runtime's own parser makes of the lines of os/exec.
func TestModelCorruptsWhatTheRuntimeDoes(t *testing.T) {
	for _, c := range []struct{ sent, received []string }{
		{[]string{"sed", `s/\(a\)/\1/`}, []string{"sed", "s/(a)/1/"}},
		{[]string{"grep", "-E", "a{2,3}"}, []string{"grep", "-E", "a2", "a3"}},
		{[]string{"find", ".", "-name", "*.c"}, []string{"find", ".", "-name", "a.c", "b.c"}},
		{[]string{"echo", "it's", "next"}, []string{"echo", "its next"}},
		{[]string{"sh", "-c", `"$@"`, "a", "b"}, []string{"sh", "-c", `\$@" a b`}},
		{[]string{"echo", "~/x", "@a", "a\nb", `a \\b`}, []string{"echo", "/home/user/x", "contents", "a", "b", `a \b`}},
	} {
		if got := modelOf(msys2, false).split(lineForC(c.sent)); !slices.Equal(got, c.received) {
			t.Errorf("%q became %q, want %q", c.sent, got, c.received)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	const lines = 5000
	for _, m := range []model{modelOf(msys2, false), modelOf(msys2, true), modelOf(cygwin, false), modelOf(cygwin, true)} {
		var env []string
		if m.noglob {
			env = []string{string(m.runtime) + "=noglob"}
		}
		corrupted := 0
		for seed := range uint64(lines) {
			argv := append([]string{`C:\Program Files\it's (x86)\sed.exe`}, testenv.AwkwardArguments(seed, 4)...)
			if !slices.Equal(m.split(lineForC(argv)), argv) {
				corrupted++
			}
			line, setting, err := m.runtime.commandLine(argv, env)
			mustRefuse := m.runtime == cygwin && m.noglob && strings.Contains(strings.Join(argv, ""), `"`)
			if got := m.split(line); (err != nil) != mustRefuse || err == nil && !slices.Equal(got, argv) || setting != "" {
				t.Fatalf("%+v: %q was sent as %s with %q (%v), and became %q", m, argv, line, setting, err, got)
			}
		}
		t.Logf("%s, noglob %v: the quoting of os/exec corrupts %d of %d lines", m.runtime, m.noglob, corrupted, lines)
		if corrupted < lines/10 {
			t.Errorf("%+v: the control corrupts only %d lines", m, corrupted)
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	f.Add(`s/\(a\)/\1/`, `C:\a b\`, false)
	f.Add(`"@a'`, "", true)
	f.Fuzz(func(t *testing.T, a, b string, noglob bool) {
		var env []string
		if noglob {
			env = []string{"MSYS=noglob"}
		}
		argv := []string{"x", strings.ToValidUTF8(a, ""), strings.ToValidUTF8(b, "")}
		line, setting, err := msys2.commandLine(argv, env)
		if got := modelOf(msys2, noglob || setting != "").split(line); err != nil || !slices.Equal(got, argv) {
			t.Errorf("%q was sent as %s (%v), and became %q", argv, line, err, got)
		}
	})
}

func TestOnlyAWordThatWouldBeCutTurnsPatternsOff(t *testing.T) {
	fits, long := strings.Repeat(" ", maxGlobbed), strings.Repeat(" ", maxGlobbed+1)
	if got := modelOf(msys2, false).split("x " + quoteForGlob(long)); got[1] == long {
		t.Fatal("the model cuts nothing")
	}
	for arg, want := range map[string]string{fits: "", strings.Repeat("a", 20000): "", long: "MSYS=winsymlinks noglob"} {
		argv := []string{"x", arg, `\\"'`}
		line, setting, err := msys2.commandLine(argv, []string{"MSYS=noglob", "msys=winsymlinks"})
		if got := modelOf(msys2, setting != "").split(line); err != nil || setting != want || !slices.Equal(got, argv) {
			t.Errorf("%d bytes: setting %q, %v; arrived as %d", len(arg), setting, err, len(got[1]))
		}
	}
}

func TestAllowsGlob(t *testing.T) {
	for options, want := range map[string]bool{
		"": true, "winsymlinks:native": true, "glob:ignorecase": true, "noglob glob": true,
		"noglob": false, "a\tNoGlob b": false, "-glob": false, "glob:": false,
	} {
		if got := allowsGlob(options); got != want {
			t.Errorf("%q: got %v", options, got)
		}
	}
}
