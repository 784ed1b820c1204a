package speed

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A track is a suite, and the user who runs it.
type track struct {
	*testing.B
	atfrun, dir string
	programs    []string
	// user is nil for the benchmark's own.
	user *syscall.Credential
}

func newTrack(b *testing.B) *track {
	b.ReportMetric(0, "ns/op") // the time of the whole comparison says nothing
	return &track{B: b, atfrun: testenv.Atfrun(b), dir: testenv.Shared(b)}
}

func (t *track) must(errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func (t *track) path(name string) string { return filepath.Join(t.dir, name) }

func (t *track) compile(output, source string, libraries ...string) {
	cc := exec.Command(testenv.Peer(t, "cc"), append([]string{"-O2", "-o", t.path(output), "-x", "c", "-"}, libraries...)...)
	cc.Stdin = strings.NewReader(source)
	if message, err := cc.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, message)
	}
}

// repeat writes the format once for each number below count.
func repeat(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// register makes a suite of that many links to the program.
func (t *track) register(count int) {
	for i := range count {
		t.programs = append(t.programs, t.path(fmt.Sprint("t", i)))
		t.must(os.Link(t.path("program"), t.programs[i]))
	}
	kyuafile := "syntax(2)\ntest_suite('speed')\n" + repeat(count, "atf_test_program{name='t%d'}\n")
	t.must(os.WriteFile(t.path("Kyuafile"), []byte(kyuafile), 0o644))
}

// emptyCases makes atf-c programs of a hundred cases that do nothing.
func (t *track) emptyCases(programs int) *track {
	t.compile("program", "#include <atf-c.h>\n"+repeat(100, "ATF_TC_WITHOUT_HEAD(c%[1]d);\nATF_TC_BODY(c%[1]d, tc) {}\n")+
		"ATF_TP_ADD_TCS(tp) {\n"+repeat(100, "ATF_TP_ADD_TC(tp, c%d);\n")+"return atf_no_error();\n}\n", "-latf-c")
	t.register(programs)
	return t
}

// shellCases makes ten atf-sh programs of twenty cases with five checks each.
// Each program begins with preamble.
func (t *track) shellCases(preamble string) *track {
	script := "#!/usr/bin/env atf-sh\n" + preamble + "\n" + repeat(20, `atf_test_case c%[1]d
c%[1]d_head() {
	atf_set descr "Typical case %[1]d"
	atf_set require.progs "cat tr"
}
c%[1]d_body() {
	echo text >file
	atf_check -o file:file cat file
	atf_check -o inline:'TEXT\n' tr a-z A-Z <file
	atf_check -s exit:1 -e match:absent cat absent
	atf_check -s not-exit:0 test -d file
	atf_check_equal text text
}
`) + "atf_init_test_cases() {\n" + repeat(20, "\tatf_add_test_case c%d\n") + "}\n"
	t.must(os.WriteFile(t.path("program"), []byte(script), 0o755))
	t.register(10)
	return t
}

// run runs a command to its successful end.
func (t *track) run(argv ...string) (time.Duration, *os.ProcessState) {
	t.Helper()
	log, err := os.Create(t.path("log"))
	t.must(err)
	defer log.Close()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = t.dir, log, log, &syscall.SysProcAttr{Credential: t.user}
	cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + t.dir, "TMPDIR=" + t.dir}
	began := time.Now()
	if err := cmd.Run(); err != nil {
		output, _ := os.ReadFile(log.Name())
		t.Fatalf("%v: %v\n%s", cmd, err, output[max(0, len(output)-2000):])
	}
	return time.Since(began), cmd.ProcessState
}

// race returns each command's median time in milliseconds over interleaved
// runs, after one each to warm up.
func (t *track) race(runs int, commands ...[]string) []float64 {
	t.Helper()
	times := make([][]time.Duration, len(commands))
	for range 1 + runs {
		for i, argv := range commands {
			elapsed, _ := t.run(argv...)
			times[i] = append(times[i], elapsed)
		}
	}
	medians := make([]float64, len(commands))
	for i := range commands {
		medians[i] = percentile(times[i][1:], 50)
	}
	return medians
}

// percentile is in milliseconds.
func percentile(times []time.Duration, rank int) float64 {
	sorted := slices.Sorted(slices.Values(times))
	last := len(sorted) - 1
	return (sorted[last*rank/100] + sorted[(last*rank+99)/100]).Seconds() * 1000 / 2
}
