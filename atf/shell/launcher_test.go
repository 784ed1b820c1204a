package shell

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEnvOnTheFirstLine(t *testing.T) {
	body := strings.TrimPrefix(program("", `atf_check_equal "$FOO" "1 2"; atf-check true || atf_fail "no tools"`), atfShLine)
	script := writeScript(t, t.TempDir(), "#!/usr/bin/env -S FOO='1 2' atf-sh\n"+body)
	for _, mode := range []Mode{Auto, Builtin} {
		if got := invoke(t, launched(t, NewLauncher(mode, t.TempDir()), script), "t"); got.result != "passed\n" {
			t.Errorf("mode %s: %+v", mode, got)
		}
	}
	for _, words := range []string{"-S -u FOO", "-S -i", "-S FOO=${BAR}", "FOO=1", "--"} {
		script := writeScript(t, t.TempDir(), "#!/usr/bin/env "+words+" atf-sh\n"+body)
		if _, _, err := NewLauncher(Builtin, t.TempDir()).Launch(script); err == nil || !strings.Contains(err.Error(), ":1: the built-in atf-sh") {
			t.Errorf("with %s, the built-in atf-sh gave %v", words, err)
		}
	}
}

func TestTheFirstLineCanChooseTheShell(t *testing.T) {
	script := writeScript(t, t.TempDir(), "#!/usr/bin/env -S ATF_SHELL=earlier ATF_SHELL=no-such-shell atf-sh\n")
	if _, _, err := NewLauncher(Auto, t.TempDir()).Launch(script); err == nil || !strings.Contains(err.Error(), "no-such-shell") {
		t.Errorf("got %v, want an error that names the shell", err)
	}
}

func TestMode(t *testing.T) {
	for _, want := range []Mode{Auto, Builtin, System} {
		var got Mode
		text, _ := want.MarshalText()
		if err := got.UnmarshalText(text); got != want || err != nil {
			t.Errorf("%s came back as %s (%v)", want, got, err)
		}
	}
	if err := new(Mode).UnmarshalText([]byte("own")); err == nil {
		t.Error("an unknown mode was accepted")
	}
}

func TestDefectsAreNamed(t *testing.T) {
	good := program("", ":")
	for want, content := range map[string]string{
		"CRLF line ends":  strings.ReplaceAll(good, "\n", "\r\n"),
		"byte order mark": "\uFEFF" + good,
	} {
		script := writeScript(t, t.TempDir(), content)
		for _, mode := range []Mode{Auto, System} {
			if _, ok, err := NewLauncher(mode, t.TempDir()).Launch(script); ok || err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s, mode %s: %v, %v", want, mode, ok, err)
			}
		}
		if got := invoke(t, exec.Command(self(t), "sh", script), "t"); got.code != 1 || !strings.Contains(got.stderr, want) {
			t.Errorf("%s, by hand: %+v", want, got)
		}
	}
}

func TestOddPaths(t *testing.T) {
	const odd = "it's $a dir é [1]"
	script := writeScript(t, filepath.Join(t.TempDir(), odd),
		program(`test -f "$(atf_get_srcdir)/prog" || exit 9`, `atf_check true; "$Atf_Check" true`))
	if got := invoke(t, launched(t, NewLauncher(Auto, filepath.Join(t.TempDir(), odd)), script), "t"); got.result != "passed\n" {
		t.Errorf("launched: %+v", got)
	}
	cmd := exec.Command(self(t), "sh", "prog")
	cmd.Dir = filepath.Dir(script)
	if got := invoke(t, cmd, "t"); got.result != "passed\n" {
		t.Errorf("by hand: %+v", got)
	}
}

func TestToolsRunByName(t *testing.T) {
	dir := t.TempDir()
	inner := writeScript(t, filepath.Join(dir, "inner"), program("", "atf_check true; atf_skip inner"))
	script := writeScript(t, dir, program("inner="+quote(filepath.ToSlash(inner)),
		`atf-check true && atf_check -o match:'skipped: inner' atf-sh "$inner" t && atf_check -o match:'skipped: inner' "$inner" t`))
	if got := invoke(t, launched(t, NewLauncher(Auto, t.TempDir()), script), "t"); got.result != "passed\n" {
		t.Errorf("%+v", got)
	}
}

func TestByHand(t *testing.T) {
	script := writeScript(t, t.TempDir(), program("", ":"))
	for _, test := range []struct {
		args []string
		want string
	}{
		{nil, "atf-sh: ERROR: No test program provided"},
		{[]string{"-q"}, "Unknown option -q."},
		{[]string{"-s"}, "Option -s requires an argument."},
		{[]string{"missing"}, "The test program 'missing' does not exist"},
		{[]string{"-s", "no-such-shell", script}, "cannot run the shell no-such-shell"},
		{[]string{"--help"}, "Usage: atf-sh"},
		{[]string{script, "t"}, "it both\npassed\n"},
	} {
		cmd := exec.Command(self(t), append([]string{"sh"}, test.args...)...)
		cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "__RUNNING") })
		if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), test.want) {
			t.Errorf("%q: got %q, want %q in it", test.args, out, test.want)
		}
	}
}

func TestOtherProgramsAreLeftAlone(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{self(t), t.TempDir(), filepath.Join(dir, "missing"), writeScript(t, t.TempDir(), "#!/usr/bin/perl\r\n")} {
		if _, ok, err := NewLauncher(Builtin, dir).Launch(path); ok || err != nil {
			t.Errorf("%s: %v, %v", path, ok, err)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("wrote %v with no script to run", entries)
	}
}
