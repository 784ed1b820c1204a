//go:build unix

package differential

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/atfrun/atfrun/testdata/testenv"
)

// A module is a copy of testdata/module.txtar.
type module struct{ *suite }

func newModule(t *testing.T) module {
	testenv.Slow(t)
	testenv.Peer(t, "go")
	m := module{newSuite(t)}
	archive, err := txtar.ParseFile("testdata/module.txtar")
	m.must(err)
	m.must(txtar.Write(archive, m.dir))
	m.env = []string{
		"TZ=Asia/Tokyo", "LANG=C", "GOWORK=off", "GOPROXY=off", "XDG_STATE_HOME=" + t.TempDir(), "GITHUB_ACTIONS=",
		"GOFLAGS=" + strings.ReplaceAll(os.Getenv("GOFLAGS"), "-vet=off", ""), // the rest keeps the build cache of use
	}
	settings, _ := m.output("go", "env", "GOCACHE", "GOMODCACHE", "GOPATH", "GOENV")
	m.env = append(m.env, "GO_SETTINGS="+strings.TrimSpace(settings))
	return m
}

func (m module) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = m.dir
	cmd.Env = append(cmd.Environ(), m.env...)
	return cmd
}

func (m module) output(name string, args ...string) (output string, status int) {
	m.Helper()
	cmd := m.command(name, args...)
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		m.Fatal(err)
	}
	return string(printed), cmd.ProcessState.ExitCode()
}

// want runs atfrun, and checks its status and that it prints something for each expression.
func (m module) want(status int, args string, expressions ...string) string {
	m.Helper()
	output, got := m.output(testenv.Atfrun(m.T), strings.Fields(args)...)
	for _, expression := range expressions {
		if !regexp.MustCompile("(?m)" + expression).MatchString(output) {
			m.Errorf("atfrun %s printed nothing like %s:\n%s", args, expression, output)
		}
	}
	if got != status {
		m.Errorf("atfrun %s exited with %d, want %d:\n%s", args, got, status, output)
	}
	return output
}

type goCase struct {
	Case            struct{ Program, Name string }
	Verdict, Reason string
	Subtests        []struct{ Name, Verdict, Reason string }
}

func (m module) lastRun() []goCase {
	m.Helper()
	var report struct{ Cases []goCase }
	m.must(json.Unmarshal([]byte(m.want(0, "report --format json")), &report))
	return report.Cases
}

// underGoTest returns "pass", "fail" or "skip" for each DIR and DIR:TEST.
func (m module) underGoTest(args ...string) verdicts {
	output, _ := m.output("go", append([]string{"test", "-json", "-count=1"}, args...)...)
	all := verdicts{}
	for line := range strings.Lines(output) {
		var event struct{ Action, Package, Test string }
		if json.Unmarshal([]byte(line), &event) == nil && slices.Contains([]string{"pass", "fail", "skip"}, event.Action) {
			dir := filepath.Clean("." + strings.TrimPrefix(event.Package, "example.test/m"))
			all[strings.TrimSuffix(dir+":"+event.Test, ":")] = event.Action
		}
	}
	return all
}

// asGoTest puts a run's verdicts in the same terms.
func asGoTest(cases []goCase) verdicts {
	actions := map[string]string{"passed": "pass", "skipped": "skip", "failed": "fail", "broken": "fail"}
	all := verdicts{}
	for _, c := range cases {
		dir, action := c.Case.Program, actions[c.Verdict]
		switch {
		case c.Case.Name == "main" || c.Case.Name == "__test_cases_list__":
			all[dir] = action
			continue
		case action == "fail":
			all[dir] = "fail"
		case all[dir] == "":
			all[dir] = "pass"
		}
		all[dir+":"+c.Case.Name] = action
		for _, subtest := range c.Subtests {
			all[dir+":"+subtest.Name] = actions[subtest.Verdict]
		}
	}
	return all
}

func TestGoPackagesAgreeWithGoTest(t *testing.T) {
	m := newModule(t)
	want := m.underGoTest("./...")
	if want["a/store:TestEnvironment"] != "pass" || want["vetted"] != "fail" || want["after:TestPass"] != "pass" {
		t.Fatalf("the module has rotted: %v", want)
	}
	want["after:TestPass"] = "fail" // a package has no verdict of its own that could carry the failure
	console := m.want(1, "test -j4 --leaks fail ./...",
		`^Building the tests of 11 Go packages$`,
		`^imports:__test_cases_list__  ->  broken: Build failed: syntax.syntax.go:3:23: cannot use "one"`,
		`\| vetted.vetted_test.go:5:.*wrong type string`, `\| no database`, `^notests:main  ->  skipped: No test files`,
		`^a/store:TestSub  ->  failed: TestSub/outer/bad_<&>: store_test.go:\d+: got 500`, `subtests: 11 passed, 2 failed, 1 skipped`)
	cases := m.lastRun()
	if diff := cmp.Diff(want, asGoTest(cases)); diff != "" {
		t.Errorf("-go test +atfrun:\n%s", diff)
	}

	// Each test that a rerun line names, and each subtest, has the same verdict when it is asked for.
	var filters []string
	for _, match := range regexp.MustCompile(`(?m)rerun: \S+ test --leaks fail (\S+)$`).FindAllStringSubmatch(console, -1) {
		filters = append(filters, match[1])
	}
	failed := slices.DeleteFunc(slices.Clone(cases), func(c goCase) bool { return c.Verdict == "passed" || c.Verdict == "skipped" })
	for _, args := range []string{strings.Join(filters, " "), "--rerun-failed ./..."} {
		m.want(1, "test -j4 "+args)
		if diff := cmp.Diff(asGoTest(failed), asGoTest(m.lastRun())); diff != "" {
			t.Errorf("test %s:\n%s", args, diff)
		}
	}
	subtests := maps.Clone(want)
	maps.DeleteFunc(subtests, func(id, _ string) bool {
		return !strings.Contains(id, ":TestSub/") && !strings.Contains(id, ":FuzzSeeds/")
	})
	m.want(1, "test -j4 "+strings.Join(slices.Collect(maps.Keys(subtests)), " "))
	subtests["a/store"] = "fail"
	if diff := cmp.Diff(subtests, asGoTest(m.lastRun())); diff != "" {
		t.Errorf("subtests run alone:\n%s", diff)
	}
}

func TestGoSubtestIsGreenOnlyIfItRanWell(t *testing.T) {
	m := newModule(t)
	m.want(1, "test a/store:TestSub/absent a/store:TestSub/* a/store:TestSkip/x a/store:TestFailsAfterSub/good a/store:TestNone/x",
		`TestSub/absent  ->  broken: TestSub ran no subtest of that name`, `TestSub/\*  ->  broken`,
		`TestSkip/x  ->  broken: TestSkip was skipped before .*: no disk`, `TestFailsAfterSub/good  ->  failed: .*too late`,
		`no case matches the filter 'a/store:TestNone/x'`)
	m.want(1, "test --rerun-failed a/store:TestFailsAfterSub a/store:TestPass", `^a/store:TestFailsAfterSub  ->  failed`, ` 1 case in`)
}

func TestGoSubtestOfAFailedTestIsRerun(t *testing.T) {
	m := newModule(t)
	m.write("root_test.go", "package m\nimport (\"os\"; \"testing\")\n"+
		`func TestA(t *testing.T) { t.Run("b", func(t *testing.T) { t.Run("c", func(t *testing.T) { if os.Getenv("BAD") != "" { t.Fail() } }) }) }`, 0o644)
	well, ill := m.env, append(slices.Clip(m.env), "BAD=1")
	for _, step := range []struct{ failed, rerun string }{{"TestA", "TestA/b/c"}, {"TestA/b/c", "TestA/b"}} {
		m.env = well
		m.want(0, "test .:TestA .:"+step.rerun)
		m.env = ill
		m.want(1, "test .:"+step.failed)
		m.want(1, "test --rerun-failed .:"+step.rerun, `^\.:`+step.rerun+`  ->  failed`)
	}
	m.env = well
	m.want(0, "test .:TestA")
	m.want(0, "test --rerun-failed .:TestA/b/c", ` 0 cases in`)
}

func TestGoPackageDoesNotStandForThoseBelowIt(t *testing.T) {
	m := newModule(t)
	m.write("b/b.go", "package b\n", 0o644)
	for _, word := range []string{"b", "./b/", m.path("b")} {
		m.want(0, "list ./b/... -x "+word, `^b/store:TestPass$`)
	}
	m.want(0, "list ./a/... notests -x a", `package\nnotests:main\n\z`) // which is only a directory
	m.write("atfrun.toml", "exclude = ['b']\n", 0o644)
	for _, filter := range []string{"./b/...", "b/store"} {
		m.want(0, "list "+filter, `\ABuilding the tests of 1 Go package\nb/store:`)
	}
}

func TestGoBuildFailureSaysWhere(t *testing.T) {
	m := newModule(t)
	m.write("exits/exits_test.go", "package exits\nimport \"testing\n", 0o644)
	m.write("notests/cycle_test.go", "package notests\nimport _ \"example.test/m/notests\"\n", 0o644)
	m.want(1, "test exits notests", `Build failed: .*exits_test.go:2:8: string literal`, `Build failed: .*import cycle`)
	m.want(1, "debug vetted", `^# example.test/m/vetted$`)
}

func TestGoPatterns(t *testing.T) {
	m := newModule(t)
	m.want(0, "list . ./b/...:TestPass example.test/m/exits ./a/store:TestPass ./before/...:TestPass -x ./before/...",
		`\ABuilding the tests of 4 Go packages\n.:TestRoot\nb/store:TestPass\nexits:TestExit\na/store:TestPass\n\z`)
	m.want(1, "test ./tagged/... notests", `no case matches the filter './tagged/...'`)
	m.want(1, "test ./absent/...", `broken: Build failed: pattern ./absent/...`)
	m.want(2, "tset", `'tset' is neither a command nor a program`)
	m.want(2, "test", `add \./\.\.\. to the command`)

	// A suite keeps its words, and the package that loses its name to one goes by its import path.
	m.write("Kyuafile", "syntax(2)\ntest_suite('s')\ninclude('exits/Kyuafile')\n", 0o644)
	m.write("exits/Kyuafile", "syntax(2)\ntest_suite('s')\nplain_test_program{name='p'}\n", 0o644)
	m.write("exits/p", "#!/bin/sh\n", 0o755)
	m.want(0, "list . ./exits", `\Aexits/p:main\n\z`)
	m.want(1, "list time", `\A[^\n]*no case matches the filter 'time'`)
	m.want(0, "list ./exits/...", `\n\Qexample.test/m/exits:TestExit\E\n\z`)
	m.want(1, "debug example.test/m/exits:TestExit", `unexpected call to os.Exit\(0\)`)
}

func TestGoFlagsAndArguments(t *testing.T) {
	m := newModule(t)
	m.want(3, "test -race ./...", `write --go-flag=-race`)
	m.want(3, "test --go-flag=-tags --go-flag extra ./...", `-tags=a,b`)
	m.want(3, "test ./... -- -test.run=TestPass", `choose tests with a filter`)
	m.want(3, "test -C exits .", `--build-config \(-C\) is only for a CMake build`) // it is not go's -C
	m.write("script", "#!/bin/sh\n", 0o755)
	m.want(0, "test --go-flag=-race ./script", `warning: --go-flag changes nothing`)
	m.want(3, "test ./... -- -timeout 1s", `use --timeout`)
	m.want(2, "test --go-flag=-run=TestPass ./exits", `choose tests with a filter`)
	m.want(1, "test --go-flag=-tags=extra ./tagged/... a/store:Test{Short,Fail,Pass} -- -short -test.v=false -count=2 -skip Pass",
		`TestTagged  ->  passed`, `TestShort  ->  passed`, `TestPass  ->  skipped: Left out by -test.skip`,
		`rerun: .* --go-flag=-tags=extra .*a/store:TestFail$`)
	m.want(1, "test . -- -absent", `broken: .*flag provided but not defined: -absent`)
	m.want(1, "test . -- -test.count=0", `broken: .* did not run the test case`)
	m.want(0, "test --go-flag=-cover --go-flag=-short notests a/store:TestShort", `1 passed, 1 skipped`)
}

func TestGoRaceIsNeverGreen(t *testing.T) {
	m := newModule(t)
	m.write("root_test.go", `package m

import ("testing"; "time")

func race()                 { var n int; go func() { n++ }(); time.Sleep(time.Second / 10); n++ }
func TestMain(m *testing.M) { m.Run(); race() }
func TestRace(t *testing.T) { race() }
func TestCalm(t *testing.T) {}
`, 0o644)
	if got := m.underGoTest("-race", "."); got[".:TestRace"] != "fail" {
		t.Skipf("go test finds no race here: %v", got)
	}
	m.want(1, "test --go-flag=-race .", `TestRace  ->  failed: .*race detected`, `TestCalm  ->  broken: .* exited with code 66`)
}

const waitingTests = `package waits

import ("os"; "strconv"; "syscall"; "testing"; "time")

func TestDeadline(t *testing.T) {
	t.Run("sub", func(t *testing.T) {
		deadline, _ := t.Deadline()
		t.Skip(time.Until(deadline).Round(time.Hour))
	})
}

func TestMargin(t *testing.T) {
	deadline, _ := t.Deadline()
	t.Skip(time.Until(deadline) < 300*time.Second+time.Second)
}

func TestHang(t *testing.T) { t.Run("stuck", func(*testing.T) { time.Sleep(time.Minute) }) }

func TestSuspends(t *testing.T) { stopRunner(t, syscall.SIGTSTP) }
func TestStarves(t *testing.T)  { stopRunner(t, syscall.SIGSTOP) }

// The first time, it stops the runner, and tells when Go's alarm is due.
func stopRunner(t *testing.T, signal syscall.Signal) {
	if _, err := os.Stat("deadline"); err != nil {
		deadline, _ := t.Deadline()
		os.WriteFile("new", []byte(deadline.Format(time.RFC3339Nano)), 0o644)
		os.Rename("new", "deadline")
		text, _ := os.ReadFile("runner")
		pid, err := strconv.Atoi(string(text))
		if err != nil {
			t.Fatal(err)
		}
		syscall.Kill(pid, signal)
		time.Sleep(time.Minute)
	}
}
`

func newWaitingModule(t *testing.T) module {
	m := newModule(t)
	m.write("root_test.go", waitingTests, 0o644)
	return m
}

func TestGoTestKnowsItsLimit(t *testing.T) {
	m := newWaitingModule(t)
	m.write("atfrun.toml", "[[cases]]\nmatch = ['.:TestDeadline', 'exits:TestExit']\ntimeout = '3h'\n", 0o644)
	if output := m.want(0, "test --timeout-scale 2 .:TestDeadline/sub", `skipped: 6h0m0s`); strings.Contains(output, "warning") {
		t.Errorf("a filter for a package that was not asked for gave a warning:\n%s", output)
	}
	m.want(0, "test .:TestMargin", `skipped: true`) // it could stop a second before its deadline, and pass
	// The command outlasts Go's alarm.
	m.write("slow", "#!/bin/sh\nsleep 2\n", 0o755)
	output := m.want(1, "test --timeout 0.5 --timeout-scale 4 --on-timeout "+m.path("slow")+" .:TestHang", `broken: Test case timed out`, `TestHang/stuck`, `subtests: 1 broken`)
	if strings.Contains(output, "panic: test timed out") {
		t.Errorf("Go's alarm went off:\n%s", output)
	}
}

func (m module) await(name string) string {
	m.Helper()
	m.eventually(name+" is written", func() bool { _, err := os.Stat(m.path(name)); return err == nil })
	content, err := os.ReadFile(m.path(name))
	m.must(err)
	return strings.TrimSpace(string(content))
}

func (m module) eventually(what string, holds func() bool) {
	m.Helper()
	for limit := time.Now().Add(50 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(limit) {
			m.Fatal("it never came true that", what)
		}
	}
}

func (m module) start(args ...string) (*exec.Cmd, *strings.Builder) {
	var output strings.Builder
	cmd := m.command(testenv.Atfrun(m.T), args...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &output, &output, &syscall.SysProcAttr{Setpgid: true}
	m.must(cmd.Start())
	m.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd, &output
}

func TestGoAlarmIsNoFailureOfTheTest(t *testing.T) {
	for name, want := range map[string]string{
		"TestSuspends": `(?s)passed while the run was paused.*PASSED`, "TestStarves": `broken: Test case timed out`,
	} {
		t.Run(name, func(t *testing.T) {
			m := newWaitingModule(t)
			cmd, output := m.start("test", "--timeout", "3", ".:"+name)
			m.write("runner", strconv.Itoa(cmd.Process.Pid), 0o644)
			deadline, err := time.Parse(time.RFC3339Nano, m.await("deadline"))
			m.must(err)
			m.eventually("the alarm is past", func() bool { return time.Since(deadline) > time.Second/4 })
			m.must(cmd.Process.Signal(syscall.SIGCONT))
			if err := cmd.Wait(); !regexp.MustCompile(want).MatchString(output.String()) {
				t.Errorf("%v:\n%s", err, output)
			}
		})
	}
}

func TestGoBuildEndsWithTheRunner(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(strconv.Itoa(int(signal)), func(t *testing.T) {
			m := newModule(t)
			temp := t.TempDir()
			m.env = append(m.env, "TMPDIR="+temp)
			// The linker of one package hangs, and that of the other leaves a binary.
			m.write("tool", "#!/bin/sh\ncase $* in *link*exits.test*) echo $$ >"+m.path("new")+"; mv "+m.path("new")+" "+m.path("linker")+
				"; exec sleep 60;; esac\nexec \"$@\"\n", 0o755)
			cmd, _ := m.start("test", "--go-flag=-toolexec="+m.path("tool"), ".", "exits")
			linker, err := strconv.Atoi(m.await("linker"))
			m.must(err)
			m.must(syscall.Kill(linker, 0))
			m.eventually("a binary is built", func() bool {
				built, _ := filepath.Glob(filepath.Join(temp, "*/*/*/m.test"))
				return len(built) > 0
			})
			m.must(cmd.Process.Signal(signal))
			m.eventually("the linker is gone", func() bool { return syscall.Kill(linker, 0) != nil })
			m.eventually("the files are gone", func() bool { left, _ := os.ReadDir(temp); return len(left) == 0 })
		})
	}
}
