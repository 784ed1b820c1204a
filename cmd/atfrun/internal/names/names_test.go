package names

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func install(t *testing.T, prefix string) {
	t.Helper()
	if output, err := exec.Command(testenv.Atfrun(t), "install-names", prefix).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func TestEachNameActsAsItsProgram(t *testing.T) {
	prefix := filepath.Join(t.TempDir(), "é b")
	install(t, prefix)
	install(t, prefix) // as after an upgrade
	t.Setenv("HOME", t.TempDir())
	for _, name := range programs() {
		output, _ := exec.Command(filepath.Join(prefix, "bin", name), "-Z").CombinedOutput()
		if !strings.Contains(string(output), name) {
			t.Errorf("%s -Z printed %q", name, output)
		}
	}
}

func TestNothingOfAnothersIsReplaced(t *testing.T) {
	program := "bin/atf-sh"
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	for _, name := range []string{program, "share/pkgconfig/atf-sh.pc", "share/aclocal/atf-sh.m4"} {
		prefix := t.TempDir()
		path := filepath.Join(prefix, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte("ATF's"), 0o755))
		if _, err := Install(prefix, testenv.Atfrun(t)); err == nil || !strings.Contains(err.Error(), path+" exists and is not atfrun's") {
			t.Errorf("%s: got %v", name, err)
		}
		kyua, _ := filepath.Glob(filepath.Join(prefix, "bin", "kyua*"))
		if text, _ := os.ReadFile(path); string(text) != "ATF's" || len(kyua) > 0 {
			t.Errorf("%s holds %q, beside %q", name, text, kyua)
		}
	}
}

func TestUnusableDirectoryIsRefused(t *testing.T) {
	atfrun := testenv.Atfrun(t)
	t.Chdir(t.TempDir())
	prefixes := []string{"", "a" + string(os.PathListSeparator) + "b"}
	if runtime.GOOS != "windows" { // which takes a path through a file for a missing one
		prefixes = append(prefixes, ".")
	}
	for _, prefix := range prefixes {
		if prefix == "." {
			must(t, os.WriteFile("share", nil, 0o644))
		}
		_, err := Install(prefix, atfrun)
		if _, statErr := os.Stat(filepath.Join(prefix, "bin")); err == nil || statErr == nil {
			t.Errorf("%q: got %v, and for bin %v", prefix, err, statErr)
		}
	}
}

func TestAtfrunUnderAnOldNameIsKept(t *testing.T) {
	prefix := t.TempDir()
	self := filepath.Join(prefix, "bin", "kyua"+filepath.Ext(testenv.Atfrun(t)))
	must(t, os.Mkdir(filepath.Dir(self), 0o755))
	program, err := os.ReadFile(testenv.Atfrun(t))
	must(t, err)
	must(t, os.WriteFile(self, program, 0o755))
	_, err = Install(prefix, self)
	must(t, err)
	_, err = os.Stat(self)
	must(t, err)
}

func TestInterpreterFitsInAFirstLine(t *testing.T) {
	if got := pkgConfigFor("/" + strings.Repeat("long/", 60)); !strings.Contains(got, "\ninterpreter=/usr/bin/env atf-sh\n") {
		t.Errorf("got:\n%s", got)
	}
}

func TestLinksToAMovedAtfrunAreRepaired(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the names are copies")
	}
	prefix := t.TempDir()
	_, err := Install(prefix, filepath.Join(prefix, "gone", "atfrun"))
	must(t, err)
	install(t, prefix)
	_, err = os.Stat(filepath.Join(prefix, "bin", "kyua"))
	must(t, err)
}
