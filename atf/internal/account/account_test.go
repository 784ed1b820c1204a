package account

import (
	"runtime"
	"testing"
)

func TestFind(t *testing.T) {
	const passwd = "# a:b:7:7\nroot:x:0:0::/root:/bin/sh\ntoor:*:0:0::/root:\n+nis:::\nbad:x:y:z\n" +
		"tests:*:977:65534::0:0:Tests:/nonexistent:/sbin/nologin\n977:x:5:6:::\nnobody:*:-2:-2:::"
	for user, want := range map[string]Account{
		"root":   {"root", 0, 0},
		"0":      {"root", 0, 0},
		"tests":  {"tests", 977, 65534},
		"977":    {"977", 5, 6},
		"nobody": {"nobody", 1<<32 - 2, 1<<32 - 2},
		"7":      {},
		"bad":    {},
		"":       {},
	} {
		if got, found := find(passwd, user); got != want || found != (want != Account{}) {
			t.Errorf("find(%q) = %v, %v; want %v", user, got, found, want)
		}
	}
}

func TestLookup(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no numbered users")
	}
	if got, err := Lookup("0"); err != nil || got.Name != "root" {
		t.Errorf("Lookup(0) = %v, %v; want root", got, err)
	}
	for _, user := range []string{"no such user", "--help", ""} {
		if got, err := Lookup(user); err == nil {
			t.Errorf("Lookup(%q) = %v; want an error", user, got)
		}
	}
}
