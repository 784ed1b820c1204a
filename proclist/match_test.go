package proclist

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func wantMatch(t *testing.T, id ID, want bool, command ...string) {
	t.Helper()
	// The time limit has its own test, and would make this one depend on load.
	if got := must(NewMatcher(command))(t).match(id); got != want {
		running, _ := id.Argv()
		t.Errorf("%q matches %q: got %v", command, running, got)
	}
}

// copySelf installs the test binary as another program.
func copySelf(t *testing.T, dir, name string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if filepath.Ext(self()) == ".exe" {
		path += ".exe"
	}
	must(0, os.MkdirAll(dir, 0o755))(t)
	must(0, os.WriteFile(path, must(os.ReadFile(self()))(t), 0o755))(t)
	return path
}

func TestMatchByExecutableAlone(t *testing.T) {
	program, twin := copySelf(t, t.TempDir(), "daemon"), copySelf(t, t.TempDir(), "daemon")
	retitled := exec.Command(program)
	retitled.Args = []string{"daemon: worker", "idle"}
	p := start(t, "idle", retitled)
	wantMatch(t, p.ID, false, program, "idle")
	if !must(NewExecutableMatcher(program))(t).match(p.ID) {
		t.Error("its own executable does not match")
	}
	if must(NewExecutableMatcher(twin))(t).match(p.ID) {
		t.Error("a copy of its executable matches")
	}
}

func TestMatchWordByWord(t *testing.T) {
	program := copySelf(t, filepath.Join(t.TempDir(), "my tools"), "the daemon")
	p := start(t, "idle", exec.Command(program, "a b", "c", ""))
	wantMatch(t, p.ID, true, program, "a b", "c", "")
	wantMatch(t, p.ID, false, program, "a", "b c", "")
	wantMatch(t, p.ID, false, program, "a", "b", "c", "")
	wantMatch(t, p.ID, false, program, "a b", "c")
	wantMatch(t, p.ID, false, program, "c", "")
	wantMatch(t, p.ID, false, program)

	t.Setenv("PATH", filepath.Dir(program))
	wantMatch(t, p.ID, true, "the daemon", "a b", "c", "")
	t.Chdir(filepath.Dir(filepath.Dir(program)))
	wantMatch(t, p.ID, true, filepath.Join("my tools", filepath.Base(program)), "a b", "c", "")

	wantMatch(t, ID{PID: p.PID, Start: p.Start + 1}, false, program, "a b", "c", "")
}

func TestMatchNeedsTheKernelsExecutable(t *testing.T) {
	genuine, twin := copySelf(t, t.TempDir(), "daemon"), copySelf(t, t.TempDir(), "daemon")
	cmd := exec.Command(twin)
	cmd.Args = []string{genuine, "x"}
	impostor := start(t, "idle", cmd)
	if got := must(impostor.Argv())(t); !slices.Equal(got, cmd.Args) {
		t.Fatalf("the impostor shows %q", got)
	}
	wantMatch(t, impostor.ID, false, genuine, "x")

	cmd = exec.Command(genuine)
	cmd.Args = []string{"another-applet", "x"}
	wantMatch(t, start(t, "idle", cmd).ID, false, genuine, "x")
}

func TestNewMatcherRefusesWhatCanNeverMatch(t *testing.T) {
	for _, command := range [][]string{nil, {""}, {"no-such-program-anywhere"}} {
		if _, err := NewMatcher(command); err == nil {
			t.Errorf("%q is accepted", command)
		}
	}
}

func TestStuckReadsCostOneLimitInAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Matcher
		release, began := make(chan struct{}), time.Now()
		for range 1000 {
			if m.withTimeout(func() bool { <-release; return true }) {
				t.Fatal("an unread process matches")
			}
		}
		if took := time.Since(began); took != matchTimeout {
			t.Errorf("the census took %v", took)
		}
		close(release)
		synctest.Wait()
		if !m.withTimeout(func() bool { return true }) {
			t.Error("the matcher does not recover")
		}
	})
}

func TestInterpreters(t *testing.T) {
	for line, want := range map[string][][]string{
		"":                                      nil,
		" /bin/sh ":                             {{"/bin/sh"}},
		"/bin/sh\t-e ":                          {{"/bin/sh", "-e"}, {"/bin/sh", "-e "}},
		"/bin/awk -v  x -f":                     {{"/bin/awk", "-v", "x", "-f"}, {"/bin/awk", "-v  x -f"}},
		"/usr/bin/env perl":                     {{"perl"}},
		"/usr/bin/env":                          nil,
		"/usr/bin/env -S perl -w -T":            {{"perl", "-w", "-T"}},
		"/usr/bin/env -Sperl":                   {{"perl"}},
		"/usr/bin/env -S -i -u X A=1 sh # c":    {{"sh"}},
		`/usr/bin/env -S sh 'a b' "c\_\$" ''`:   {{"sh", "a b", "c $", ""}},
		`/usr/bin/env -S sh\_-e 'a\n' 'b\''`:    {{"sh", "-e", `a\n`, "b'"}},
		"/usr/bin/env --split-string=sh -e":     {{"sh", "-e"}},
		"/usr/bin/env -S sh ${UNKNOWN}":         nil,
		"/usr/bin/env -S sh 'open":              nil,
		"/usr/bin/env -S --unknown-option sh":   nil,
		`/usr/bin/env -S sh ends-in-an-escape\`: nil,
	} {
		var got [][]string
		for _, in := range interpreters(line) {
			got = append(got, append([]string{in.name}, in.args...))
		}
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("#!%s: got %q, want %q", line, got, want)
		}
	}
}

func FuzzInterpreters(f *testing.F) {
	f.Add(`/usr/bin/env -S -u X A=1 sh 'a b' "c\_"`)
	f.Fuzz(func(t *testing.T, line string) {
		for _, in := range interpreters(line) {
			if len(in.name)+len(in.args) > len(line) {
				t.Errorf("got more than was written: %+v", in)
			}
		}
	})
}
