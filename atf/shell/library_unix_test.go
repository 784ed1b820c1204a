//go:build unix

package shell

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

// eachShell sets ATF_SHELL to each shell in turn.
func eachShell(t *testing.T, test func(t *testing.T)) {
	for _, name := range []string{"sh", "bash", "dash", "mksh", "busybox"} {
		t.Run(name, func(t *testing.T) {
			path := testenv.Peer(t, name)
			if target, _ := os.Readlink(path); name == "sh" && target != "" {
				t.Skipf("sh is %s", target)
			}
			if name == "busybox" {
				// A link named ash would do for us, but ATF's atf-sh loses argv[0].
				path = writeScript(t, t.TempDir(), "#!/bin/sh\nexec "+path+` ash "$@"`)
			}
			t.Setenv("ATF_SHELL", path)
			test(t)
		})
	}
}

func link(t *testing.T, target, dir, name string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.Symlink(target, path); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestToolsInADirectoryWithASpace(t *testing.T) {
	launcher := NewLauncher(Auto, filepath.Join(t.TempDir(), "a b"))
	eachShell(t, func(t *testing.T) {
		scenario{result: "passed", body: `atf_check true; "$Atf_Check" true; atf-check true`}.
			verify(t, func(script string) *exec.Cmd { return launched(t, launcher, script) })
	})
}

func TestLibrary(t *testing.T) {
	launcher := NewLauncher(Auto, t.TempDir())
	eachShell(t, func(t *testing.T) {
		verifyAll(t, func(scenario) bool { return true },
			func(t *testing.T, script string) *exec.Cmd { return launched(t, launcher, script) })
	})
}

// The same scenarios hold for ATF's own atf-sh, so the two agree.
func TestScenariosHoldForATF(t *testing.T) {
	testenv.Slow(t)
	testenv.Peer(t, "/usr/libexec/atf-check")
	peer := "/usr/libexec/atf-sh" // FreeBSD's
	if _, err := os.Stat(peer); err != nil {
		peer = testenv.Peer(t, "/usr/bin/atf-sh")
	}
	if exec.Command(peer, "-s/bin/sh", writeScript(t, t.TempDir(), "exit 0\n")).Run() != nil {
		testenv.Missing(t, peer+" is too old to have -s, as NetBSD's is")
	}
	eachShell(t, func(t *testing.T) {
		option := "-s" + os.Getenv("ATF_SHELL")
		t.Setenv("ATF_SHELL", "/bin/sh") // ATF's atf-check -x garbles a long one
		verifyAll(t, func(s scenario) bool { return !s.unlikeATF },
			func(_ *testing.T, script string) *exec.Cmd { return exec.Command(peer, option, script) })
	})
}

func TestLibraryDoesNotFork(t *testing.T) {
	strace := testenv.Peer(t, "strace")
	if err := exec.Command(strace, "-o", os.DevNull, "true").Run(); err != nil {
		t.Skipf("strace cannot trace here: %v", err)
	}
	launcher := NewLauncher(Auto, t.TempDir())
	script := writeScript(t, t.TempDir(), program(`t_head() { atf_set require.progs a b; }`,
		`atf_get ident; atf_config_get a.b; atf_get_srcdir; atf_check_equal a a; atf_require_prog sh; atf_expect_fail a; atf_check true`))
	eachShell(t, func(t *testing.T) {
		for arg, want := range map[string]int{"-l": 0, "t": 1} {
			trace := filepath.Join(t.TempDir(), "trace")
			cmd := launched(t, launcher, script)
			cmd.Path, cmd.Args = strace, append([]string{strace, "-o", trace, "-e", "trace=process", "-e", "signal=none"}, cmd.Args...)
			invoke(t, cmd, "-va.b=1", arg)
			calls, err := os.ReadFile(trace)
			if forks := strings.Count(string(calls), "clone") + strings.Count(string(calls), "fork("); forks != want || err != nil {
				t.Errorf("%s: %d forks, want %d (%v):\n%s", arg, forks, want, err, calls)
			}
		}
	})
}

func TestIgnoredSignalsReachTheCommand(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("atf-check does not learn of them on macOS")
	}
	launcher := NewLauncher(Auto, t.TempDir())
	eachShell(t, func(t *testing.T) {
		scenario{result: "passed", body: `
			atf_check -s signal:pipe /bin/sh -c 'kill -PIPE $$'
			trap '' PIPE TERM
			atf_check /bin/sh -c 'kill -PIPE $$; kill -TERM $$'
			atf_check -s signal:usr1 /bin/sh -c 'kill -USR1 $$'
			atf_check -o not-match:^__atf_ env`,
		}.verify(t, func(script string) *exec.Cmd { return launched(t, launcher, script) })
	})
}

func TestFailedCheckIsNamed(t *testing.T) {
	t.Setenv("ATF_SHELL", testenv.Peer(t, "bash"))
	script := writeScript(t, t.TempDir(), program("", "atf_check true\natf_check -o match:a echo b"))
	got := invoke(t, launched(t, NewLauncher(Auto, t.TempDir()), script), "t")
	if want := "Fail: regexp a not in stdout\nb\nprog:5: this check failed: atf_check -o match:a echo b\n"; got.stderr != want {
		t.Errorf("got %q, want %q", got.stderr, want)
	}
}
