package testenv

import (
	"os"
	"runtime"
	"slices"
	"testing"
)

// requireStrategies is for the CI runs that cannot set requirePeers, which implies it.
const requireStrategies = "ATFRUN_TEST_REQUIRE_STRATEGIES"

// MissingStrategy ends a test because the named kill strategy was refused. It
// fails if CI expects that strategy on this system, and skips otherwise.
func MissingStrategy(t testing.TB, name string, refusal error) {
	t.Helper()
	for _, variable := range []string{requirePeers, requireStrategies} {
		if os.Getenv(variable) != "" && slices.Contains(expectedStrategies(), name) {
			t.Fatalf("%v, and %s is set", refusal, variable)
		}
	}
	t.Skip(refusal)
}

// expectedStrategies is a fixed list. If it asked killtree, a broken check there
// would turn every test of that strategy into a skip.
func expectedStrategies() []string {
	portable := []string{"group", "walk", "marker"}
	switch runtime.GOOS {
	case "windows":
		return []string{"walk", "job"}
	case "linux":
		if os.Geteuid() == 0 { // CI delegates no cgroup to the ordinary user
			return append(portable, "reaper", "cgroup")
		}
		return append(portable, "reaper")
	case "freebsd":
		return append(portable, "reaper")
	case "netbsd":
		return append(portable, "track")
	}
	return portable
}
