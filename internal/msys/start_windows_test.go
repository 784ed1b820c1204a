package msys

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestControlIsTheQuotingOfOSExec(t *testing.T) {
	for _, arg := range testenv.AwkwardArguments(1, 2000) {
		if got, want := lineForC([]string{arg}), syscall.EscapeArg(arg); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestPrepareChangesOnlyTheLineOfAnMSYSProgram(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "sed.exe"), executableImporting(true, "msys-2.0.dll"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ path, given, want string }{
		{filepath.Join(dir, "sed.exe"), "", `"x" "*"`},
		{`.\sed`, "", `"x" "*"`},
		{filepath.Join(dir, "sed.exe"), "x own", "x own"},
		{os.Args[0], "", ""},
	} {
		cmd := &exec.Cmd{Path: c.path, Dir: dir, Args: []string{"x", "*"}, SysProcAttr: &syscall.SysProcAttr{CmdLine: c.given}}
		if err := Prepare(cmd); err != nil || cmd.SysProcAttr.CmdLine != c.want || cmd.Env != nil {
			t.Errorf("%+v: got %s, %v", c, cmd.SysProcAttr.CmdLine, err)
		}
	}
	cmd := exec.Command(filepath.Join(dir, "sed.exe"), strings.Repeat("*", 9000))
	if err := Prepare(cmd); err != nil || !slices.ContainsFunc(cmd.Env, func(entry string) bool { return strings.HasSuffix(entry, "noglob") }) {
		t.Errorf("a long word: %v", err)
	}
}
