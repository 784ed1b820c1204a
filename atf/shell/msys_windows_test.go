package shell

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/atf/internal/hostshell"
	"github.com/atfrun/atfrun/internal/msys"
	"github.com/atfrun/atfrun/testdata/testenv"
)

const (
	// echoFlag makes the test binary a native program that prints what printArguments does.
	echoFlag       = "--echo"
	printArguments = `printf '%s\0' "${MSYS2_ARG_CONV_EXCL-unset}" "$@"`
)

func init() {
	if len(os.Args) < 2 || os.Args[1] != echoFlag {
		return
	}
	exclusions, isSet := os.LookupEnv("MSYS2_ARG_CONV_EXCL")
	if !isSet {
		exclusions = "unset"
	}
	fmt.Print(strings.Join(slices.Concat([]string{exclusions}, os.Args[2:], []string{""}), "\x00"))
	os.Exit(0)
}

// withoutExclusions starts a test from MSYS's default, which is to rewrite paths.
func withoutExclusions(t *testing.T) {
	for _, name := range []string{"MSYS2_ARG_CONV_EXCL", "MSYS_NO_PATHCONV"} {
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
}

func runUnderMSYS(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	if err := msys.Prepare(cmd); err != nil {
		t.Fatal(err)
	}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%.200q: %v: %s", cmd.Args, err, &stderr)
	}
	return string(out)
}

func wantArguments(t *testing.T, what, printed string, want []string) {
	t.Helper()
	got := strings.Split(strings.TrimSuffix(printed, "\x00"), "\x00")
	for i := range max(len(got), len(want)) {
		if i >= min(len(got), len(want)) || got[i] != want[i] {
			t.Errorf("%s: from word %d on, got %.80q, want %.80q", what, i, got[i:min(i+2, len(got))], want[i:min(i+2, len(want))])
			return
		}
	}
}

func TestMSYSShellGetsItsArgumentsAsWritten(t *testing.T) {
	sh := testenv.MSYS(t)
	withoutExclusions(t)
	script := writeScript(t, t.TempDir(), printArguments)
	printer := func(args ...string) *exec.Cmd { return exec.Command(sh, append([]string{script}, args...)...) }
	if out, _ := printer("a{2,3}").Output(); string(out) != "unset\x00a2\x00a3\x00" {
		t.Fatalf("os/exec alone gives %q", out)
	}
	for seed, options := range []string{"", "noglob", ""} {
		t.Setenv("MSYS", options)
		args := testenv.AwkwardArguments(uint64(seed), 1000)
		if seed == 2 {
			args = append(args, strings.Repeat("*", 9000))
		}
		wantArguments(t, fmt.Sprint("seed ", seed), runUnderMSYS(t, printer(args...)), append([]string{"unset"}, args...))
	}
}

func TestCheckUnderMSYSPassesArgumentsAsWritten(t *testing.T) {
	sh := testenv.MSYS(t)
	withoutExclusions(t)
	dir := t.TempDir()
	t.Chdir(dir)
	if out := runUnderMSYS(t, exec.Command(sh, "-c", `exec "$@"`, "sh", self(t), echoFlag, "/foo/d")); !strings.Contains(out, ":/") {
		t.Fatalf("the shell by itself gives %q", out)
	}
	atfCheck, _, err := installTools(self(t), dir)
	if err != nil {
		t.Fatal(err)
	}
	writeScript(t, "shell", "#!/bin/sh\n"+printArguments)
	writeScript(t, "bare", printArguments)
	writeScript(t, "native", "#!/usr/bin/env -S "+quote(filepath.ToSlash(self(t)))+" "+echoFlag)
	unixDir := strings.TrimSpace(runUnderMSYS(t, exec.Command(sh, "-c", "pwd")))
	args := append([]string{`s/\(a\)/\1/`, "/foo/d", "-d/", "x=/y"}, testenv.AwkwardArguments(1, 300)...)
	for _, exclusions := range []string{"unset", "/own;-x"} {
		if exclusions != "unset" {
			t.Setenv("MSYS2_ARG_CONV_EXCL", exclusions)
		}
		for _, c := range []struct{ command, adds []string }{
			{command: []string{"sh", "-c", printArguments, "sh"}},
			{command: []string{"/bin/sh", "-c", printArguments, "sh"}},
			{command: []string{self(t), echoFlag}},
			{command: []string{"./shell/prog"}},
			{command: []string{unixDir + "/shell/prog"}},
			{command: []string{"./bare/prog"}},
			{command: []string{"./native/prog"}, adds: []string{"./native/prog"}},
		} {
			_ = os.Remove("saved") // at first there is none
			options := []string{atfCheck.path, "-e", "ignore", "-o", "save:" + unixDir + "/saved"}
			runUnderMSYS(t, exec.Command(sh, slices.Concat(options, c.command, args)...))
			saved, _ := os.ReadFile("saved")
			wantArguments(t, c.command[0], string(saved), slices.Concat([]string{exclusions}, c.adds, args))
		}
	}
}

func TestLibraryInMSYSShell(t *testing.T) {
	testenv.MSYSThatForks(t)
	withoutExclusions(t)
	launcher := NewLauncher(Auto, t.TempDir())
	start := func(t *testing.T, script string) *exec.Cmd { return launched(t, launcher, script) }
	verifyAll(t, func(s scenario) bool { return !s.needsUnix }, start)
	for _, body := range []string{
		`echo ab >in; atf_check -o inline:'<a>b\n' sed 's/\(a\)/<\1>/' in`,
		`printf 'foo\nbar\n' >in; atf_check -o inline:'bar\n' sed '/foo/d' in`,
		`printf '#!/bin/sh\necho "$1"\n' >script; chmod +x script; atf_check -o inline:'/a *\n' ./script '/a *'`,
		`echo /a >want; atf_check -o "file:$PWD/want" -x 'echo /a'; atf-check -o inline:'/a\n' echo /a`,
		// The script's own commands are still given paths that they can open.
		quote(filepath.ToSlash(self(t))) + " " + echoFlag + ` /tmp >out; grep -aq :/ out`,
	} {
		scenario{body: body, result: "passed"}.verify(t, func(script string) *exec.Cmd { return start(t, script) })
	}
}

func TestShellBehindGitsLauncherIsPreferred(t *testing.T) {
	sh := testenv.MSYS(t)
	git := t.TempDir()
	for name, from := range map[string]string{`bin\sh.exe`: self(t), `usr\bin\sh.exe`: sh} {
		testenv.CopyFile(t, filepath.Join(git, name), from)
	}
	t.Setenv("PATH", filepath.Join(git, "bin"))
	for _, got := range []hostshell.Shell{hostshell.Default(), hostshell.Named("sh")} {
		if want := filepath.Join(git, `usr\bin\sh.exe`); got.Argv[0] != want {
			t.Errorf("got %q, want %s", got.Argv, want)
		}
	}
}

func TestCheckDoesNotHandARefusedArgumentToTheShell(t *testing.T) {
	hideShells(t)
	t.Chdir(t.TempDir())
	if err := os.WriteFile("tool.cmd", []byte("@rem\r\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(self(t), "check", "./tool.cmd", `"`).CombinedOutput(); err == nil || !strings.Contains(string(out), "execvp(./tool.cmd) failed") {
		t.Errorf("%v: %s", err, out)
	}
}
