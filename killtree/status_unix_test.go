//go:build unix

package killtree_test

import (
	"syscall"
	"testing"

	"github.com/atfrun/atfrun/killtree"
)

// NetBSD's wait status holds the whole argument of exit.
func TestExitCodeHasEightBits(t *testing.T) {
	if inside(t) {
		syscall.Exit(-1)
	}
	child := must(newSupervisor(t, killtree.Auto).Start(again(t)))(t)
	if status := must(child.Wait())(t); status.ExitStatus() != 255 {
		t.Errorf("exit(-1) gave %d", status.ExitStatus())
	}
}
