//go:build unix

package scope

import (
	"os/exec"
	"testing"
	"time"
)

// With no time to wait, a process is as slow to die as one on a starved machine.
func TestBulkKillNamesAProcessThatIsSlowToDie(t *testing.T) {
	for _, strategy := range []Strategy{Group, Cgroup} {
		t.Run(strategy.String(), func(t *testing.T) {
			if err := strategy.Check(nil); err != nil {
				t.Skip(err)
			}
			for range 20 {
				s, err := New(strategy, NewTag(), InOwner)
				cmd := exec.Command("sleep", "60")
				if err == nil {
					_, err = s.Start(cmd)
				}
				if err != nil {
					t.Fatal(err)
				}
				if killed := s.mechanisms[0].bulkKill(s.systemView(), time.Now()); len(killed) != 1 || killed[0].PID != cmd.Process.Pid {
					t.Errorf("killed %v, want pid %d", killed, cmd.Process.Pid)
				}
				if _, err := s.Kill(WholeTree); err != nil {
					t.Error(err)
				}
				if err := s.Close(); err != nil || cmd.Wait() == nil {
					t.Fatalf("Close gave %v, and the command ended with %v", err, cmd.ProcessState)
				}
			}
		})
	}
}
