//go:build unix

package msys

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// TestMain lets the test binary be a native program that a script starts under [Verbatim].
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "helper" {
		fmt.Println(os.Getenv(exclusionsVariable))
		RestoreEnvironment()
		value, isSet := os.LookupEnv(exclusionsVariable)
		fmt.Println(isSet, value, os.Getenv(savedVariable))
		os.Exit(0)
	}
	os.Exit(m.Run())
}

func TestVerbatimLastsForOneCommandAndIsUndoneInIt(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for before, want := range map[string]string{
		"unset MSYS2_ARG_CONV_EXCL":              "*\nfalse  \nunset\n",
		"export MSYS2_ARG_CONV_EXCL=":            "*\ntrue  \n\n",
		"export MSYS2_ARG_CONV_EXCL='/a b;*=-x'": "*\ntrue /a b;*=-x \n/a b;*=-x\n",
	} {
		script := "set -u; " + before + "; " + Verbatim + `"$0" helper; echo "${MSYS2_ARG_CONV_EXCL-unset}"`
		if out, err := exec.Command("/bin/sh", "-c", script, self).Output(); string(out) != want || err != nil {
			t.Errorf("%s: got %q, %v", before, out, err)
		}
	}
}

func TestAnchorRunsFromHoldToCloseAndIsReplacedIfKilled(t *testing.T) {
	const shell = "/bin/sh"
	var anchors Anchors
	defer anchors.Close()
	hold := func() *anchor {
		anchors.Hold(shell, "/no/such/sh")
		held := anchors.byShell[shell]
		if held == nil || held.cmd.Process.Signal(syscall.Signal(0)) != nil {
			t.Fatal("no shell is running")
		}
		return held
	}
	first := hold()
	if hold() != first {
		t.Error("a second shell was started")
	}
	first.input.Close() // as our death does
	<-first.exited
	second := hold()
	if anchors.Close(); second == first || !second.hasExited() || !strings.HasPrefix(shell, second.cmd.Dir) {
		t.Errorf("after Close: %+v", second)
	}
}
