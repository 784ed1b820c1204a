//go:build unix

package atfrun

import (
	"flag"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/atfrun/atfrun/testdata/testenv"
)

var update = flag.Bool("update", false, "rewrite testdata/suite.want; do it as root")

const suiteFile = "testdata/suite.txtar"

// The records under "same/" in suite.want are those of ATF 0.19's atf-run, run by root.
func TestEveryEndingAndRequirement(t *testing.T) {
	t.Setenv("ATF_ARCH", "arch")
	t.Setenv("ATF_MACHINE", "machine")
	t.Setenv("ATF_WORKDIR", t.TempDir())
	t.Setenv("USERS_TMPDIR", os.Getenv("TMPDIR"))
	stream, stderr, status := atfRun(t, testenv.Archive(t, suiteFile))
	if !strings.Contains(stderr, "WARNING: same/t_list_nothing: a library is missing\n") || status != 1 {
		t.Errorf("status %d, stderr %q", status, stderr)
	}

	stream = regexp.MustCompile(`(?m)^(info|tc-start|tc-se:atfrun): .*\n| T,`).ReplaceAllString(stream, "")
	stream = regexp.MustCompile(`(Failed to open|, available) \S+`).ReplaceAllString(stream, "$1 X")
	var got strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(stream, header)) {
		quoted := strconv.QuoteToASCII(strings.TrimSuffix(line, "\n"))
		got.WriteString(quoted[1:len(quoted)-1] + "\n")
	}
	if *update {
		if err := os.WriteFile("testdata/suite.want", []byte(got.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	content, err := os.ReadFile("testdata/suite.want")
	if err != nil {
		t.Fatal(err)
	}
	want := string(content)
	if os.Geteuid() != 0 {
		want = regexp.MustCompile(`user_root, .*\n.*\n`).ReplaceAllString(want, "user_root, skipped, Requires root privileges\ntc-end: user_unprivileged, passed\n")
	}
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("stream (-want +got):\n%s", diff)
	}
}
