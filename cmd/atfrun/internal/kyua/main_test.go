//go:build unix

package kyua

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/atf/runner"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestMain(m *testing.M) {
	runner.Init()
	suite.Init()
	if filepath.Base(os.Args[0]) == "kyua" {
		exit.Now(Main(os.Args[1:], "1.2.3"))
	}
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	testenv.Main(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A bench is a suite with a home of its own, where one kyua or the other is on the PATH.
type bench struct {
	t   *testing.T
	top string
}

func ours(t *testing.T, files map[string]string) bench {
	self, err := os.Executable()
	must(t, err)
	return newBench(t, self, files)
}

func debians(t *testing.T, files map[string]string) bench {
	return newBench(t, testenv.Kyua(t), files)
}

func newBench(t *testing.T, kyua string, files map[string]string) bench {
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for _, dir := range []string{"bin", "home", "suite"} {
		must(t, os.Mkdir(filepath.Join(top, dir), 0o755))
	}
	must(t, os.Symlink(kyua, filepath.Join(top, "bin", "kyua")))
	for name, content := range files {
		path := filepath.Join(top, "suite", name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), 0o755))
	}
	return bench{t, top}
}

var varying = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`\d+\.\d{3}s`), "Ts"},
	{regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]{15}Z`), "TIME"},
	{regexp.MustCompile(`\.\d{8}-\d{6}-\d{6}`), ".TIME"},
	{regexp.MustCompile(`pid \d+`), "pid N"},
}

// run returns a transcript of a shell command: its stdout, its stderr and its status.
func (b bench) run(command string) string {
	cmd := exec.Command("/bin/sh", "-c", `(`+command+`) 2>../stderr; status=$?; sed 's/^/stderr: /' ../stderr; echo "status $status"`)
	cmd.Dir = filepath.Join(b.top, "suite")
	cmd.Env = []string{
		"HOME=" + filepath.Join(b.top, "home"), "PATH=" + filepath.Join(b.top, "bin") + ":/usr/bin:/bin",
		"KYUA_CONFDIR=" + filepath.Join(b.top, "suite", "etc"), "GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + b.top,
	}
	output, err := cmd.Output()
	must(b.t, err)
	transcript := strings.NewReplacer(b.top, "TOP", suiteID(b.top), "TOP").Replace(string(output))
	for _, v := range varying {
		transcript = v.pattern.ReplaceAllString(transcript, v.with)
	}
	return transcript
}

// expect checks that a command's transcript has each of the texts. A "^" stands for its start.
func (b bench) expect(command string, texts ...string) {
	b.t.Helper()
	got := b.run(command)
	for _, text := range texts {
		if !strings.Contains("^"+got, text) {
			b.t.Errorf("%s: no %q in:\n%s", command, text, got)
		}
	}
}

// atfScript returns a program that speaks the protocol itself. In the arms of
// its case statement, "result TEXT" writes the result and $variables are the -v options.
func atfScript(listing, arms string) string {
	return `#!/bin/sh
result() { echo "$*" >"$file"; }
for word do
	case $word in
	-l) cat <<'END'
Content-Type: application/X-atf-tp; version="1"

` + listing + `
END
		exit ;;
	-r*) file=${word#-r} ;;
	-v*) variables="$variables ${word#-v}" ;;
	esac
done
case ${word%:body} in
` + arms + `
esac
`
}

const preamble = "syntax(2) test_suite('s')\n"

func sampleSuite() map[string]string {
	return map[string]string{
		"Kyuafile": preamble + `atf_test_program{name="t"} include("sub/Kyuafile") atf_test_program{name="bad"}`,
		"t": atfScript(
			"ident: pass\ndescr: Two words\nX-k: v\n\nident: fail\nhas.cleanup: true\n\nident: skip\n\nident: xfail\n\n"+
				"ident: broken\n\nident: vars\nrequire.config: a\ntimeout: 20",
			`pass) echo out; echo err >&2; result passed ;;
			fail) echo body; touch z y; result failed: why; exit 1 ;;
			fail:cleanup) echo cleanup ;;
			skip) result skipped: not here ;;
			xfail) result expected_failure: known ;;
			vars) result "skipped:$variables" ;;`),
		"bad":          "#!/bin/sh\n",
		"sub/Kyuafile": `syntax(2) test_suite("u") plain_test_program{name="p", is_exclusive=true, required_memory="1.5m"} tap_test_program{name="tap"}`,
		"sub/p":        "#!/bin/sh\n",
		"sub/tap":      "#!/bin/sh\necho 1..2; echo ok 1; echo not ok 2",
		"src/Kyuafile": preamble + `print("loading") plain_test_program{name="p"}`,
		"Empty":        "syntax(2)",
		"my.conf":      "syntax(2) architecture = 'vax' platform = 'big' parallelism = 1 test_suites.s.a = 'x y' test_suites.u.b = 2",
	}
}
