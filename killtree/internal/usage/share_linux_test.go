package usage

import (
	"os/exec"
	"testing"
)

func TestAProcessThatHasExitedHasNoShare(t *testing.T) {
	cmd := exec.Command("true")
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
	if got := ownShare(cmd.Process.Pid, 1<<30); got != 0 {
		t.Errorf("got %d", got)
	}
}
