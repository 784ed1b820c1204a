//go:build unix

package kernel

import (
	"errors"
	"syscall"
	"testing"
)

func TestWaitOutlastsADebuggerButNotTheChild(t *testing.T) {
	for _, exists := range []bool{true, false} {
		refusals := 2
		status, err := waitThroughDebugger(func() (syscall.WaitStatus, error) {
			if refusals--; refusals >= 0 {
				return 0, syscall.ECHILD
			}
			return 3 << 8, nil
		}, func() bool { return exists })
		if exists && (err != nil || status.ExitStatus() != 3) || !exists && !errors.Is(err, syscall.ECHILD) {
			t.Errorf("the child exists: %v; got %#x, %v", exists, status, err)
		}
	}
}
