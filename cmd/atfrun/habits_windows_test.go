package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func (s windowsSuite) write(name, content string) {
	s.Helper()
	s.check(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	s.check(os.WriteFile(s.path(name), []byte(content), 0o755))
}

// atfrun returns what a command printed, which must end with that status.
func (s windowsSuite) atfrun(status int, args ...string) string {
	s.Helper()
	cmd := exec.Command("atfrun", args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		s.Fatalf("%q: %v\n%s", args, err, out)
	}
	return string(out)
}

func TestWindowsWorkDirectoryNeverBecomesTheTmpOfMSYS(t *testing.T) {
	// A copy is an installation of its own, of which nothing is running yet.
	installed, s := filepath.Dir(testenv.MSYS(t)), newWindowsSuite(t)
	bin := s.path(`git\usr\bin`)
	for _, name := range []string{"sh.exe", "cygpath.exe", "msys-2.0.dll"} {
		testenv.CopyFile(t, filepath.Join(bin, name), filepath.Join(installed, name))
	}
	s.write(`git\etc\fstab`, "none /tmp usertemp binary,posix=0,noacl 0 0\n")
	t.Setenv("PATH", bin+";"+os.Getenv("PATH"))
	control := exec.Command("cygpath", "-w", "/tmp")
	control.Env = append(os.Environ(), "TMP="+s.path("git"))
	if out, err := control.Output(); !strings.HasSuffix(string(out), "\\git\n") {
		t.Fatalf("the first program's TMP did not become /tmp: %q, %v", out, err)
	}

	s.write("t_tmp.sh", "exec cygpath -w /tmp\n")
	s.write("t_tmp.cmd", "@cygpath -w /tmp\r\n")
	for _, program := range []string{"t_tmp.sh", "t_tmp.cmd"} {
		s.write("Kyuafile", "syntax(2)\ntest_suite('tmp')\nplain_test_program{name='"+program+"'}\n")
		if out := s.atfrun(0, "debug", program+":main"); !strings.Contains(out, " suite\\tmp\n") {
			t.Errorf("%s has another /tmp than the user:\n%s", program, out)
		}
	}
	s.wantNoScratch()
	s.check(os.Remove(filepath.Join(bin, "sh.exe"))) // which a shell that still ran would prevent
}

func TestWindowsShellCaseGetsItsArgumentsAsWritten(t *testing.T) {
	testenv.MSYS(t)
	s := newWindowsSuite(t)
	const value = `it's/\(a\){2,3}"\\`
	s.write("t_shell", "#!/bin/sh\nprintf '<%s>' \"$@\"\n")
	s.write("Kyuafile", "syntax(2)\ntest_suite('v')\nplain_test_program{name='t_shell'}\n")
	for _, command := range [][]string{{"debug", "t_shell:main", "--"}, {"exec", "--", "sh", "t_shell"}} {
		if out := s.atfrun(0, append(command, value, "*")...); !strings.Contains(out, "<"+value+"><*>") {
			t.Errorf("%s: got %s", command[0], out)
		}
	}
}

func TestWindowsATFProgramInPowerShell(t *testing.T) {
	if testenv.Wine() {
		t.Skip("Wine's PowerShell runs nothing")
	}
	s := newWindowsSuite(t)
	s.write("Kyuafile", "syntax(2)\ntest_suite('ps')\natf_test_program{name='t_ps'}\n")
	s.write("t_ps.ps1", `if ($args -contains '-l') { 'Content-Type: application/X-atf-tp; version="1"', '', 'ident: t'; exit 0 }
[IO.File]::WriteAllText(@($args -like '-r*')[0].Substring(2), "skipped: it found the file`+"`n"+`")`)
	if out := s.atfrun(0, "test"); !strings.Contains(out, "skipped: it found the file") {
		t.Errorf("got %s", out)
	}
}

func TestWindowsGraceSendsCtrlBreak(t *testing.T) {
	testenv.CtrlBreak(t)
	if !testenv.InOwnConsole(t) {
		return
	}
	s := newWindowsSuite(t)
	testenv.CopyFile(t, s.path("fixture.exe"), s.path("t_go.exe"))
	s.write("Kyuafile", "syntax(2)\ntest_suite('grace')\nplain_test_program{name='fixture'}\n")
	for status, command := range map[int]string{
		124: "exec --timeout 5 --grace 5 -- fixture listen pid",
		1:   "debug --timeout 5 --grace 5 fixture:main -- listen pid",
	} {
		if out := s.atfrun(status, strings.Fields(command)...); !strings.Contains(out, "signal number 1 is interrupt") {
			t.Errorf("%s: %s", command, out)
		}
	}
}

func TestWindowsCaseOfTheSystemAccountHasItsOwnTemporaryDirectory(t *testing.T) {
	s := newWindowsSuite(t)
	s.write("t_tmp.cmd", "@if not \"%SystemTemp%\"==\"%TMP%\" exit /b 1\r\n")
	s.write("Kyuafile", "syntax(2)\ntest_suite('tmp')\nplain_test_program{name='t_tmp'}\n")
	s.atfrun(0, "test")
}
