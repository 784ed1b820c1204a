// Package account finds a user by name or number. It replaces os/user, which would
// link the C library into the binary and slow down every start.
package account

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
)

// An Account is a user of a Unix system.
type Account struct {
	Name     string
	UID, GID uint32
}

var cache struct {
	sync.Mutex
	accounts map[string]Account
}

// Lookup returns the account that has the given name or, failing that, number. It
// caches the answer, since the runner asks again for every case.
func Lookup(user string) (Account, error) {
	cache.Lock()
	defer cache.Unlock()
	if account, ok := cache.accounts[user]; ok {
		return account, nil
	}
	account, err := lookupUncached(user)
	if err == nil {
		if cache.accounts == nil {
			cache.accounts = map[string]Account{}
		}
		cache.accounts[user], cache.accounts[account.Name] = account, account
	}
	return account, err
}

func lookupUncached(user string) (Account, error) {
	passwd, _ := os.ReadFile("/etc/passwd")
	if account, ok := find(string(passwd), user); ok {
		return account, nil
	}
	// Accounts from a directory service, as on macOS, are known only to the system's tools.
	for _, tool := range [][]string{{"/usr/bin/getent", "passwd"}, {"/usr/bin/id", "-P"}} {
		answer, _ := exec.Command(tool[0], tool[1], "--", user).Output()
		if account, ok := find(string(answer), user); ok {
			return account, nil
		}
	}
	return Account{}, fmt.Errorf("there is no user %q", user)
}

// find searches lines that start NAME:PASSWORD:UID:GID.
func find(passwd, user string) (account Account, found bool) {
	for line := range strings.Lines(passwd) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		if len(fields) < 4 || fields[0] == "" || strings.ContainsAny(fields[0][:1], "#+-") {
			continue
		}
		// Signed, because the user "nobody" is -2 on macOS.
		uid, uidErr := strconv.ParseInt(fields[2], 10, 64)
		gid, gidErr := strconv.ParseInt(fields[3], 10, 64)
		if uidErr != nil || gidErr != nil {
			continue
		}
		entry := Account{fields[0], uint32(uid), uint32(gid)}
		if entry.Name == user {
			return entry, true
		}
		if fields[2] == user && !found {
			account, found = entry, true
		}
	}
	return account, found
}
