// Package testenv tells tests what the machine offers, and skips with the
// reason those that need more.
package testenv

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// requirePeers is set by CI, which installs every program that tests ask [Peer] for,
// so that a test cannot quietly stop running there.
const requirePeers = "ATFRUN_TEST_REQUIRE_PEERS"

// Peer returns the path of another program that the test needs.
func Peer(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" is not installed")
	}
	return path
}

// Kyua returns the path of the kyua whose messages and Lua version atfrun follows,
// which is Debian's. FreeBSD's is newer: it sums up a run in other words, and has
// Lua 5.4.
func Kyua(t testing.TB) string {
	t.Helper()
	path := Peer(t, "kyua")
	if banner, _ := exec.Command(path, "--logfile=/dev/null", "about", "version").Output(); !strings.Contains(string(banner), "(Kyua)") {
		Missing(t, path+" is not the real kyua")
	}
	if exec.Command(path, "--logfile=/dev/null", "--config=none", "config", "execenvs").Run() == nil {
		Missing(t, path+" is newer than the kyua whose words and Lua atfrun keeps to")
	}
	return path
}

// Missing ends a test that lacks something which CI installs: with a skip, or
// in CI with a failure.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv(requirePeers) != "" {
		t.Fatalf("%s, and %s is set", why, requirePeers)
	}
	t.Skip(why)
}

// Slow skips the test under -short. It is for one that takes seconds, and whose
// outcome depends on neither the user nor the system.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow, and -short is set")
	}
}

// Root skips the test unless it runs as root.
func Root(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
}
