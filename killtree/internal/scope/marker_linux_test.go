package scope

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
)

// A process checks its pipes only once, so this needs a process of its own.
func TestCheckThatFailsOnlyInTheSupervisorIsToldOf(t *testing.T) {
	if os.Getenv("AS_SUPERVISOR") == "" {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "AS_SUPERVISOR=1", kernel.DisableVariable+"=reaper")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, output)
		}
		return
	}
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	s, err := New(Marker, NewTag(), InSupervisor)
	if restoreErr := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil || restoreErr != nil {
		t.Fatal(err, restoreErr)
	}
	if got := s.TakeWarnings(); len(got) != 1 || !strings.Contains(got[0], "holders of its descriptor: pipe: ") {
		t.Errorf("got %q", got)
	}
}
