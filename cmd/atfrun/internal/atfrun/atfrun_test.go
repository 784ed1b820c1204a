//go:build unix

package atfrun

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/atfrun/atfrun/atf/runner"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestMain(m *testing.M) {
	runner.Init()
	if os.Args[0] == "atf-run" {
		exit.Now(Main(os.Args[1:], "1.2.3"))
	}
	testenv.LeaveGitHub()
	// The same inputs on every run, unless -rapid.seed says otherwise.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

const (
	atffile = "Content-Type: application/X-atf-atffile; version=\"1\"\n\nprop: test-suite = s\n"
	program = `#!/bin/sh
for word do
	case $word in
	-l) printf 'Content-Type: application/X-atf-tp; version="1"\n\nident: pass\n\nident: dies\n\nident: fail\n'; exit ;;
	-r*) file=${word#-r} ;;
	-v*) variables="$variables ${word#-v}" ;;
	esac
done
case $word in
pass:body) echo "with$variables"; echo passed >"$file" ;;
dies:body) echo 'expected_exit(3): known' >"$file"; exit 3 ;;
fail:body) echo complaint >&2; echo 'failed: why' >"$file"; exit 2 ;;
esac
`
)

var varying = regexp.MustCompile(`\d+\.\d{6}|(?m:^info: (atf\.version|tests\.root|time\.|uname\.).*\n)`)

// command returns atf-run in a small suite, with more files.
func command(t *testing.T, more map[string]string, args ...string) *exec.Cmd {
	t.Helper()
	dir := t.TempDir()
	files := map[string]string{
		"Atffile": atffile + "conf: a = top\ntp: sub\ntp: bogus", "bogus": "#!/bin/sh\necho nonsense", "unlisted": program,
		"sub/Atffile": atffile + "tp-glob: t_*", "sub/t_one": program,
	}
	for _, set := range []map[string]string{files, more} {
		for name, content := range set {
			path := filepath.Join(dir, name)
			_ = os.MkdirAll(filepath.Dir(path), 0o755)
			if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
				t.Fatal(err)
			}
		}
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := &exec.Cmd{Path: self, Args: append([]string{"atf-run"}, args...), Dir: dir}
	cmd.Env = append(os.Environ(), "HOME="+dir, "SUITE="+dir, "ATF_CONFDIR="+filepath.Join(dir, "etc"), "GORACE=atexit_sleep_ms=0")
	return cmd
}

// atfRun returns stdout without its times and default info, stderr, and the exit status.
func atfRun(t *testing.T, more map[string]string, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, complaints strings.Builder
	cmd := command(t, more, args...)
	cmd.Stdout, cmd.Stderr = &out, &complaints
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	stdout = varying.ReplaceAllStringFunc(out.String(), func(match string) string {
		if key, _, ok := strings.Cut(match, ","); ok {
			return key + "\n"
		}
		return "T"
	})
	return stdout, complaints.String(), cmd.ProcessState.ExitCode()
}

const (
	header      = "Content-Type: application/X-atf-tps; version=\"3\"\n\n"
	defaultInfo = "info: atf.version\ninfo: tests.root\ninfo: time.start\n" +
		"info: uname.sysname\ninfo: uname.nodename\ninfo: uname.release\ninfo: uname.version\ninfo: uname.machine\n"
)

func TestStream(t *testing.T) {
	got, stderr, status := atfRun(t, map[string]string{
		".atf/s.conf": "Content-Type: application/X-atf-config; version=\"1\"\n\nb = home\nc = home",
	}, "-v", "c=flag", "-vd=")
	got, _, _ = strings.Cut(got, "Invalid format for test case list: ")
	want := header + defaultInfo + `tps-count: 2
tp-start: T, sub/t_one, 3
tc-start: T, dies
tc-end: T, dies, expected_exit, known
tc-start: T, fail
tc-se:complaint
tc-end: T, fail, failed, why
tc-start: T, pass
tc-so:with b=home c=flag d=
tc-end: T, pass, passed
tp-end: T, sub/t_one
tp-start: T, bogus, 0
tp-end: T, bogus, `
	if diff := cmp.Diff(want, got); diff != "" || stderr != "" || status != 1 {
		t.Errorf("status %d, stderr %q, stream (-want +got):\n%s", status, stderr, diff)
	}
}

func TestArguments(t *testing.T) {
	for args, want := range map[string]struct {
		text   string
		status int
	}{
		"./unlisted":                  {"tc-so:with a=top\n", 1},
		"sub/ unlisted":               {"tps-count: 2\ntp-start: T, sub/t_one, 3\n", 1},
		"unlisted:pass unlisted:dies": {"tps-count: 1\ntp-start: T, unlisted, 2\n", 0},
		"unlisted:nope":               {"atf-run: WARNING: no case matches", 1},
		"absent":                      {"tp-start: T, absent, 0\ntp-end: T, absent, ", 1},
		"-x":                          {"atf-run: ERROR: Unknown option -x", 1},
		"-v a":                        {"want NAME=VALUE", 1},
		"-h":                          {"Usage: atf-run", 0},
	} {
		stdout, stderr, status := atfRun(t, nil, strings.Fields(args)...)
		if !strings.Contains(stdout+stderr, want.text) || status != want.status {
			t.Errorf("%s: status %d; want %d and %q in:\n%s%s", args, status, want.status, want.text, stdout, stderr)
		}
	}
}

func TestBadAtffile(t *testing.T) {
	stdout, stderr, status := atfRun(t, map[string]string{"sub/Atffile": atffile + "nonsense"})
	if stdout != "" || !strings.HasPrefix(stderr, "atf-run: ERROR: sub/Atffile:4: ") || status != 1 {
		t.Errorf("status %d, stdout %q, stderr %q", status, stdout, stderr)
	}
}

func TestHooks(t *testing.T) {
	got, stderr, status := atfRun(t, map[string]string{
		"etc/atf-run.hooks": `info_start_hook() { default_info_start_hook; atf_tps_writer_info build.id 12 34; echo stray; }
			info_end_hook() { atf_tps_writer_info from system; }`,
		".atf/atf-run.hooks": `info_end_hook() { atf_tps_writer_info from user; }`,
	}, "unlisted:dies")
	want := header + defaultInfo + `info: build.id, 12 34
tps-count: 1
tp-start: T, unlisted, 1
tc-start: T, dies
tc-end: T, dies, expected_exit, known
tp-end: T, unlisted
info: from, user
`
	if diff := cmp.Diff(want, got); diff != "" || !strings.HasSuffix(stderr, ": stray\n") || status != 0 {
		t.Errorf("status %d, stderr %q, stream (-want +got):\n%s", status, stderr, diff)
	}
}

func TestHooksAsAnEditorSavesThem(t *testing.T) {
	got, stderr, _ := atfRun(t, map[string]string{
		"etc/atf-run.hooks":  "return\nexit 1\n",
		".atf/atf-run.hooks": "\uFEFFinfo_start_hook() {\r\n\tdefault_info_start_hook\r\n\tatf_tps_writer_info lieu café\r\n}",
	}, "unlisted:dies")
	if want := header + defaultInfo + "info: lieu, café\ntps-count: 1\n"; !strings.HasPrefix(got, want) || stderr != "" {
		t.Errorf("stderr %q, stream:\n%s", stderr, got)
	}
}
