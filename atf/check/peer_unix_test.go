//go:build unix

package check

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/atfrun/atfrun/testdata/testenv"
)

const atfsCheck = "/usr/libexec/atf-check"

func ourCheck(t *testing.T) string {
	t.Helper()
	self, err := os.Executable()
	link := filepath.Join(t.TempDir(), "atf-check")
	if err := errors.Join(err, os.Symlink(self, link)); err != nil {
		t.Fatal(err)
	}
	return link
}

// observe runs shell code in which c is atf-check, and returns its transcript.
func observe(t *testing.T, tool, code string) string {
	t.Helper()
	cmd := exec.Command("/bin/sh", "-c", `c() { "$0" "$@" 2>&1; echo "exit $?"; }; `+code, tool)
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), "ATF_SHELL=/bin/sh", "LC_ALL=C")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", code, err, out)
	}
	return string(out)
}

// Only the labels of diffs, the pointer to the manual and the details of some
// errors may differ.
func TestAgreesWithATF(t *testing.T) {
	peer, ours := testenv.Peer(t, atfsCheck), ourCheck(t)
	ownWords := regexp.MustCompile(`(?m)^(---|\+\+\+|atf-check: See|atf-check: WARNING:|Error while running) .*\n|` +
		`(Failed to (open|read)|cannot (read the golden|compare)|Invalid regular expression|Binary ).*(\n.*: ".*"\n.*: ".*")?`)
	script, err := os.ReadFile("testdata/forms.sh")
	if err != nil {
		t.Fatal(err)
	}
	for code := range strings.SplitSeq(string(script), "\n\n") {
		title, _, _ := strings.Cut(code, "\n")
		t.Run(strings.TrimPrefix(title, "# "), func(t *testing.T) {
			t.Parallel()
			want := ownWords.ReplaceAllString(observe(t, peer, code), "")
			got := ownWords.ReplaceAllString(observe(t, ours, code), "")
			if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")); diff != "" || !strings.Contains(want, "exit ") {
				t.Errorf("-ATF +ours:\n%s", diff)
			}
		})
	}
}

func TestEveryStatusAgreesWithATF(t *testing.T) {
	peer := testenv.Peer(t, atfsCheck)
	t.Setenv("ATF_SHELL", "/bin/sh")
	specs := strings.Fields("ignore ignore:1 eq:0 eq:9 ne:0 ne:9")
	for _, spec := range strings.Fields("exit exit: exit:0 exit:9 exit:255 signal signal: signal:9 signal:kill signal:sigterm signal:999") {
		specs = append(specs, spec, "not-"+spec)
	}
	for _, spec := range specs {
		for _, command := range []string{"exit 0", "exit 9", "exit 255", "kill -KILL $$", "kill -TERM $$"} {
			args := []string{"-s", spec, "-x", command}
			var want, got strings.Builder
			cmd := exec.Command(peer, args...)
			cmd.Stderr = &want
			_ = cmd.Run() // its exit code is compared
			if code := run(slices.Clone(args), io.Discard, &got); code != cmd.ProcessState.ExitCode() || got.String() != want.String() {
				t.Errorf("%q: exit %d with %q; ATF has %d with %q", args, code, &got, cmd.ProcessState.ExitCode(), &want)
			}
		}
	}
}

func TestUnixProcesses(t *testing.T) {
	ours := ourCheck(t)
	for name, code := range map[string]string{
		// The child ends only once atf-check has.
		"a background child holds nothing up": `mkfifo hold; c -x 'cat hold &'; : >hold`,
		"the command sees no files of ours":   `TMPDIR=$PWD c ls -A`,
		"TMPDIR may be unusable":              `TMPDIR=/nonexistent c true`,
		"an exit code is its low byte":        `ln -s "$0" fixture; c -s exit:255 ./fixture -fixture exit=-1`,
		"any umask will do":                   `umask 777; c -o 'inline:a\n' echo a`,
	} {
		if got := observe(t, ours, code); !strings.HasSuffix(got, "]\nexit 0\n") {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestCreateAndUnlink(t *testing.T) {
	dir := t.TempDir()
	fd, err := createAndUnlink(dir)
	if err != nil {
		t.Fatal(err)
	}
	file := os.NewFile(uintptr(fd), "")
	defer file.Close()
	_, err = file.WriteString("text")
	if entries, _ := os.ReadDir(dir); len(entries) > 0 || err != nil {
		t.Errorf("entries %v, write error %v", entries, err)
	}
}
