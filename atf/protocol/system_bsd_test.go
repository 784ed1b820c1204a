//go:build freebsd || netbsd

package protocol

import (
	"os/exec"
	"strings"
	"testing"
)

func TestMachineHasTheSystemsOwnNames(t *testing.T) {
	machine := ThisMachine()
	for flag, got := range map[string]string{"-p": machine.Architecture, "-m": machine.Platform} {
		want, err := exec.Command("/usr/bin/uname", flag).Output()
		if err != nil || got != strings.TrimSpace(string(want)) {
			t.Errorf("got %q, and uname %s says %q, %v", got, flag, want, err)
		}
	}
}
