package testenv

import (
	"os"
	"strings"
	"testing"
)

// SpareFromOOMKiller lowers this process's score for good if it is the highest, as it is
// when atfrun runs these tests. A tree could otherwise not be offered before its owner.
func SpareFromOOMKiller(t testing.TB) {
	t.Helper()
	const file = "/proc/self/oom_score_adj"
	if score, _ := os.ReadFile(file); strings.TrimSpace(string(score)) != "1000" {
		return
	}
	if err := os.WriteFile(file, []byte("0"), 0); err != nil {
		t.Skipf("this process has the highest score for the OOM killer, and cannot lower it: %v", err)
	}
}
