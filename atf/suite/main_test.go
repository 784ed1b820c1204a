package suite

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/atfrun/atfrun/atf/model"
)

func TestMain(m *testing.M) {
	Init()
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

const (
	preamble   = "syntax(2) test_suite('s')\n"
	atfHeader  = "Content-Type: application/X-atf-atffile; version=\"1\"\n\n"
	atfSuite   = atfHeader + "prop: test-suite = s\n"
	confHeader = "Content-Type: application/X-atf-config; version=\"1\"\n\n"
)

// A tree maps paths to contents. A file that starts with "#!" is executable.
type tree map[string]string

func (files tree) write(t testing.TB, dir string) {
	t.Helper()
	for name, content := range files {
		path, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), mode))
	}
}

// enter makes the files the current directory, and hides the user's configuration.
func (files tree) enter(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	files.write(t, dir)
	t.Chdir(dir)
	t.Setenv("HOME", filepath.Join(dir, "home"))
	t.Setenv("KYUA_CONFDIR", filepath.Join(dir, "etc"))
	t.Setenv("ATF_CONFDIR", filepath.Join(dir, "etc"))
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func symlink(t *testing.T, target, link string) {
	t.Helper()
	err := os.Symlink(target, link)
	if err == nil {
		_, err = os.Readlink(link) // Wine claims success and does nothing.
	}
	if err != nil {
		t.Skipf("cannot make a symbolic link: %v", err)
	}
}

func mustLoad(t testing.TB, file string, opts Options) *Suite {
	t.Helper()
	s, err := Load(t.Context(), file, opts)
	must(t, err)
	return s
}

func programIDs(programs []*model.Program) string {
	var ids []string
	for _, program := range programs {
		ids = append(ids, program.ID)
	}
	return strings.Join(ids, " ")
}

func wantEqual[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t testing.TB, err error, start string, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want %q", start)
	}
	message := filepath.ToSlash(err.Error())
	if !strings.HasPrefix(message, start) {
		t.Errorf("error %.300q does not start with %q", message, start)
	}
	for _, part := range parts {
		if !strings.Contains(message, part) {
			t.Errorf("error %.300q lacks %q", message, part)
		}
	}
}
