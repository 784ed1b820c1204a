package killtree

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

// echoVariable makes the test binary print its arguments, one to a line.
const echoVariable = "KILLTREE_TEST_ECHO"

func init() {
	if os.Getenv(echoVariable) != "" {
		os.Stdout.WriteString(strings.Join(os.Args[1:], "\n"))
		os.Exit(7)
	}
}

// writeRelay writes a script that hands its arguments to the test binary.
func writeRelay(t *testing.T, name, text string) string {
	t.Helper()
	self, err := os.Executable()
	dir := filepath.Join(t.TempDir(), "a b & (é)")
	path := filepath.Join(dir, name)
	if err := errors.Join(err, os.Mkdir(dir, 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
	t.Setenv(echoVariable, self)
	return path
}

func TestBatchFileGetsItsArgumentsAsText(t *testing.T) {
	script := writeRelay(t, "relay.CMD", "@\"%"+echoVariable+"%\" %*\r\n@exit /b %errorlevel%\r\n")
	const injection = "a&echo.INJECTED"
	plain := filepath.Join(t.TempDir(), "plain.cmd")
	if err := os.WriteFile(plain, []byte("@rem\r\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	if out, _ := exec.Command(plain, injection).Output(); !strings.Contains(string(out), "INJECTED") {
		t.Fatalf("os/exec alone was safe too: %q", out)
	}

	args := []string{injection, "", "two words", "^", "!OS!", "(x)", "a|b", "<in", ">out", "a=b,c;d", `C:\dir\`, `a b\`, "é世"}
	if cmd := Command(t.Context(), script, "%OS%"); cmd.Err == nil {
		args = append(args, "%OS%", "100%")
	} else if !testenv.Wine() {
		t.Error(cmd.Err)
	}
	for _, name := range []string{script, strings.TrimSuffix(script, ".CMD"), script + ". "} {
		cmd := Command(t.Context(), name, args...)
		out, err := cmd.Output()
		if got := strings.Split(string(out), "\n"); !slices.Equal(got, args) || cmd.ProcessState.ExitCode() != 7 {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, args)
		}
	}
	if cmd := Command(t.Context(), script, `"&echo.INJECTED`); cmd.Run() == nil || cmd.Process != nil {
		t.Error("a quote is let through")
	}
}

func TestPowerShellScriptGetsItsArgumentsAsText(t *testing.T) {
	script := writeRelay(t, "relay.ps1", `[Console]::Out.Write($args -join "|"); exit 7`)
	args := []string{"two words", "$(whoami)", "a;b"}
	cmd := Command(t.Context(), script, args...)
	if tail := slices.Concat([]string{"-File", script}, args); cmd.Err != nil || !slices.Equal(cmd.Args[len(cmd.Args)-len(tail):], tail) {
		t.Fatalf("got %q, %v", cmd.Args, cmd.Err)
	}
	if testenv.Wine() {
		t.Skip("Wine's PowerShell runs nothing")
	}
	if out, err := cmd.Output(); string(out) != strings.Join(args, "|") || cmd.ProcessState.ExitCode() != 7 {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestWindowsPowerShellDoesNotGetTheModulesOfPwsh(t *testing.T) {
	script, pwsh := writeRelay(t, "relay.ps1", ""), filepath.Dir(writeRelay(t, "pwsh.exe", ""))
	const others = `C:\own\PowerShell\Modules;C:\Windows\system32\WindowsPowerShell\v1.0\Modules`
	env := []string{"A=b", "PSMODULEPATH=" + pwsh + `\Modules;` + others + ";" + pwsh + `\modules\`}
	given := slices.Clone(env)
	if got := CommandIn(t.Context(), "", env, script).Environ(); !slices.Contains(got, "PSMODULEPATH="+others) || !slices.Contains(got, "A=b") {
		t.Errorf("got %q", got)
	}
	if !slices.Equal(env, given) {
		t.Errorf("the caller's variables became %q", env)
	}
}
