//go:build netbsd || freebsd

package proclist

import (
	"os"
	"slices"
	"testing"
)

func TestTableThatOutgrowsItsBufferIsReadWhole(t *testing.T) {
	child := startRole(t, "idle")
	all := must(allRecords(1))(t)
	for _, pid := range []int{os.Getpid(), child.PID} {
		if !slices.ContainsFunc(all, func(k kinfo) bool { return k.PID == pid }) {
			t.Errorf("pid %d is not among the %d records", pid, len(all))
		}
	}
}
