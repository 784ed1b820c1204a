//go:build unix

package names

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

// A project is a copy of testdata/greet on a machine that seems to have neither ATF nor
// kyua: PATH, pkg-config and aclocal are each kept from the real ones.
type project struct {
	t   *testing.T
	top string
	env []string
}

func newProject(t *testing.T) *project {
	testenv.Slow(t)
	for _, name := range []string{"autoconf", "automake", "pkg-config", "make"} {
		testenv.Peer(t, name)
	}
	p := &project{t: t, top: t.TempDir()}
	must(t, os.CopyFS(p.path("greet"), os.DirFS("testdata/greet")))
	for _, dir := range []string{"path", "macros", "home"} {
		must(t, os.Mkdir(p.path(dir), 0o755))
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if name := entry.Name(); name != "kyua" && !strings.HasPrefix(name, "atf") {
				_ = os.Symlink(filepath.Join(dir, name), p.path("path", name)) // the first of a name wins
			}
		}
	}
	must(t, os.Symlink(filepath.Join(systemMacros(t), "pkg.m4"), p.path("macros", "pkg.m4")))
	p.env = []string{
		"HOME=" + p.path("home"), "PATH=" + p.path("path"), "PKG_CONFIG_LIBDIR=" + p.path("none"),
		"ACLOCAL=aclocal --system-acdir=" + p.path("macros"),
	}
	return p
}

func systemMacros(t *testing.T) string {
	dir, err := exec.Command("aclocal", "--print-ac-dir").Output()
	must(t, err)
	return strings.TrimSpace(string(dir))
}

func (p *project) path(names ...string) string { return filepath.Join(p.top, filepath.Join(names...)) }

// useAtfrun does what the manual tells a user to.
func (p *project) useAtfrun(name string) {
	install(p.t, p.path(name))
	p.env = append(p.env, "PATH="+p.path(name, "bin")+":"+p.path("path"),
		"PKG_CONFIG_PATH="+p.path(name, "share", "pkgconfig"), "ACLOCAL_PATH="+p.path(name, "share", "aclocal"))
}

func (p *project) succeeds(command, text string) { p.t.Helper(); p.run(command, true, text) }
func (p *project) fails(command, text string)    { p.t.Helper(); p.run(command, false, text) }

func (p *project) run(command string, succeeds bool, text string) {
	p.t.Helper()
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.Dir, cmd.Env = p.path("greet"), p.env
	if output, err := cmd.CombinedOutput(); (err == nil) != succeeds || !strings.Contains(string(output), text) {
		p.t.Fatalf("%s: got %v; want success to be %v, and %q in:\n%s", command, err, succeeds, text, output)
	}
}

const passed = "t_greet:by_name  ->  passed"

func TestAutotoolsProjectNeedsOnlyAtfrun(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.fails("command -v kyua || command -v atf-sh || pkg-config --exists atf-sh", "")
	p.fails("autoreconf -i", "there is no ATF_CHECK_SH")

	p.useAtfrun("names")
	p.succeeds("autoreconf -fi", "")
	p.fails("PKG_CONFIG_PATH= ./configure --with-atf", "pkg-config does not find atf-sh >= 0.17")
	p.succeeds("PKG_CONFIG_PATH= ./configure && grep '^#check-local' Makefile", "checking for atf-sh >= 0.17... no")
	p.succeeds("./configure --without-atf && grep '^#check-local' Makefile", "")
	p.succeeds("./configure && make check", passed)
	p.fails("echo 'echo Goodbye' >greet && make check", "t_greet:by_name  ->  failed")
}

func TestATFIsRequiredWithoutTheOption(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.useAtfrun("names")
	p.succeeds(`echo 'AC_INIT([a], [1]) ATF_CHECK_SH AC_MSG_NOTICE([[got $ATF_SH]]) ATF_CHECK_SH([>= 9])' >configure.ac && autoreconf`, "")
	p.fails("./configure", "got "+p.path("names", "bin", "atf-sh")+"\nchecking for atf-sh >= 9... no\nconfigure: error:")
}

// A release's configure was generated elsewhere, from ATF's own macros.
func TestReleasedTarballNeedsOnlyAtfrun(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	if _, err := os.Stat(filepath.Join(systemMacros(t), "atf-common.m4")); err != nil {
		testenv.Missing(t, "ATF's Autoconf macros are not installed")
	}
	p.succeeds("ACLOCAL=aclocal autoreconf -i && ! grep -q 'atfrun' configure && mkdir ../build", "")
	const configure = "cd ../build && ../greet/configure --with-atf"
	p.fails(configure, "required atf-sh >= 0.17 not found")
	for _, dir := range []string{"names", "two wörds"} {
		p.useAtfrun(dir)
		p.succeeds(configure+" && make check", passed)
	}
}
