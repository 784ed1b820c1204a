package scope

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
)

func TestCommandThatCannotJoinItsJobNeverRuns(t *testing.T) {
	for _, joinable := range []bool{true, false} {
		s, err := New(Job, NewTag(), InOwner)
		if err != nil {
			t.Fatal(err)
		}
		if !joinable {
			s.mechanisms[0].(*jobObject).job = &kernel.Job{} // it has no handle
		}
		cmd := exec.Command("cmd", "/c", "mkdir", "ran")
		cmd.Dir = t.TempDir()
		root, err := s.Start(cmd)
		if err == nil {
			<-root.Done()
			defer cmd.Wait() //nolint:errcheck // the directory tells
		}
		_, statErr := os.Stat(filepath.Join(cmd.Dir, "ran"))
		if joinable && errors.Join(err, statErr) != nil {
			t.Errorf("in a sound job: %v, %v", err, statErr)
		}
		if !joinable && (err == nil || !strings.Contains(err.Error(), "was not run") || !errors.Is(statErr, fs.ErrNotExist)) {
			t.Errorf("in a broken job: %v, %v", err, statErr)
		}
		_ = s.Close() // the broken job cannot be closed either
	}
}
