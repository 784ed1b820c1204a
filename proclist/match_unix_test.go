//go:build unix

package proclist

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func writeScript(t *testing.T, path, shebang string) string {
	t.Helper()
	must(0, os.WriteFile(path, []byte("#!"+shebang+"\n"), 0o755))(t)
	return path
}

func TestMatchScript(t *testing.T) {
	bin := t.TempDir()
	lang, other := copySelf(t, bin, "lang"), copySelf(t, t.TempDir(), "lang")
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	for name, shebang := range map[string]string{
		"direct":         lang,
		"with an option": " " + lang + " -x ",
		"with options":   lang + " -x -y",
		"env":            "/usr/bin/env lang",
		"env -S":         "/usr/bin/env -S A=1 lang -x -y",
	} {
		t.Run(name, func(t *testing.T) {
			if name == "env -S" && exec.Command("/usr/bin/env", "-S", "true").Run() != nil {
				t.Skip("this env has no -S")
			}
			dir := t.TempDir()
			script := writeScript(t, filepath.Join(dir, "my helper"), shebang)
			p := start(t, "idle", exec.Command(script, "a b"))
			wantMatch(t, p.ID, true, script, "a b")
			wantMatch(t, p.ID, false, script, "a", "b")
			wantMatch(t, p.ID, false, writeScript(t, filepath.Join(t.TempDir(), "my helper"), shebang), "a b")

			relative := exec.Command("./my helper", "a b")
			relative.Dir = dir
			wantMatch(t, start(t, "idle", relative).ID, true, script, "a b")

			impostor := exec.Command(other)
			impostor.Args = must(p.Argv())(t)
			wantMatch(t, start(t, "idle", impostor).ID, false, script, "a b")
			wantMatch(t, start(t, "idle", exec.Command(lang, "-z", script, "a b")).ID, false, script, "a b")
		})
	}
}

func TestMatchScriptUnderTheShellThatShSelects(t *testing.T) {
	dir := t.TempDir()
	for interpreter, want := range map[string]bool{"/bin/sh": true, copySelf(t, dir, "sh"): false} {
		script := writeScript(t, filepath.Join(t.TempDir(), "helper"), interpreter)
		cmd := exec.Command(self())
		cmd.Args = []string{interpreter, script}
		p, m := start(t, "idle", cmd), must(NewMatcher([]string{script}))(t)
		if m.match(p.ID) {
			t.Errorf("#!%s matches a shell that is not selected", interpreter)
		}
		if m.shell = self(); m.match(p.ID) != want {
			t.Errorf("#!%s under the selected shell: want %v", interpreter, want)
		}
	}
}

func TestMatchThroughLinks(t *testing.T) {
	link := filepath.Join(t.TempDir(), "alias")
	m := must(NewMatcher([]string{link}))(t) // before it exists
	must(0, os.Symlink(self(), link))(t)
	if !m.match(start(t, "idle", exec.Command(link)).ID) {
		t.Error("started by its link, it does not match")
	}
}

func TestScriptThatInterpretsItselfMatchesNothing(t *testing.T) {
	script := filepath.Join(t.TempDir(), "loop")
	writeScript(t, script, script)
	wantMatch(t, startRole(t, "idle", script, script, script, script, script, script).ID, false, script)
}
