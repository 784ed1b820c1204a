package killtree

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestPowerShellArgs(t *testing.T) {
	const options = 4
	for _, args := range [][]string{nil, {"-l", "-va=b", "t:cleanup", `C:\x`, "$(whoami)"}, {"-Name:x", `-Path:C:\x`, "-Force:$false"}} {
		if got := powerShellArgs("s.ps1", args)[options:]; !slices.Equal(got, append([]string{"-File", "s.ps1"}, args...)) {
			t.Errorf("%q: got %q", args, got)
		}
	}
	for arg, want := range map[string]string{
		`-rC:\x`: `'-rC:\x'`, "-sC:/x": "'-sC:/x'", "-vat=12:30": "'-vat=12:30'", "--a:b": "'--a:b'", "-a:": "'-a:'",
		"–a:'’$(x)": "'–a:''’’$(x)'",
	} {
		got := powerShellArgs("it's.ps1", []string{arg, "-l", "-A:b c", "-B:$true", "-c;d"})[options:]
		if len(got) != 2 || got[0] != "-Command" || !strings.Contains(got[1], "& 'it''s.ps1' "+want+" -l -A:'b c' -B:$true '-c;d';") {
			t.Errorf("%q: got %q", arg, got)
		}
	}
}

// runPowerShell runs a script with what arguments makes of its path, under the system's
// PowerShell on Windows and under pwsh elsewhere.
func runPowerShell(t *testing.T, text string, arguments func(script string) []string) (stdout string, code int) {
	t.Helper()
	name := "pwsh"
	if runtime.GOOS == "windows" {
		name = "powershell.exe"
	}
	program, err := exec.LookPath(name)
	if testenv.Wine() {
		t.Skip("Wine's PowerShell runs nothing")
	} else if err != nil {
		t.Skip(name + " is not installed")
	}
	script := filepath.Join(t.TempDir(), "it's (é).ps1")
	if err := os.WriteFile(script, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(program, arguments(script)...)
	cmd.Env = append(os.Environ(), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
	out, err := cmd.Output()
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func TestPowerShellScriptGetsAColonAfterADash(t *testing.T) {
	const echo = `$b = [Text.Encoding]::UTF8.GetBytes($args -join [char]1); [Console]::OpenStandardOutput().Write($b, 0, $b.Length)`
	args := []string{`-rC:\a b\result`, "-vurl=http://x", "-l", "t:cleanup"}
	if out, _ := runPowerShell(t, echo, func(script string) []string {
		return append([]string{"-NoProfile", "-ExecutionPolicy", "Bypass", "-File", script}, args...)
	}); strings.Contains(out, args[0]) || !strings.Contains(out, "result") {
		t.Fatalf("-File alone gives %q", out)
	}
	args = append(args, slices.DeleteFunc(testenv.AwkwardArguments(1, 400), func(arg string) bool {
		return isParameter(arg) && strings.Contains(arg, ":")
	})...)
	out, code := runPowerShell(t, echo, func(script string) []string { return powerShellArgs(script, args) })
	if got := strings.Split(out, "\x01"); !slices.Equal(got, args) || code != 0 {
		t.Errorf("exit %d\n got %q\nwant %q", code, got, args)
	}
}

func TestPowerShellScriptBindsAndEndsAsUnderFile(t *testing.T) {
	for text, want := range map[string]int{
		"exit 7":        7,
		"throw 'x'":     1,
		"Write-Error x": 0,
		"& (Get-Process -Id $PID).Path -NoProfile -Command 'exit 3'":                                     0,
		`param($Name, [switch]$Force) if ($Name -eq 'a b' -and $Force -and $args[0]) { exit 4 }; exit 5`: 4,
	} {
		for _, last := range []string{"plain", `-rC:\x`} {
			args := []string{"-Name", "a b", "-Force", last}
			if _, code := runPowerShell(t, text, func(script string) []string { return powerShellArgs(script, args) }); code != want {
				t.Errorf("%s with %s: exit %d, want %d", text, last, code, want)
			}
		}
	}
}
