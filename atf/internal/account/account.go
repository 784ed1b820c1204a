// Package account finds a user by name or number. It stands in for os/user,
// which would link the C library into the binary and slow down its every start.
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

var known struct {
	sync.Mutex
	accounts map[string]Account
}

// Lookup returns the account that has the given name or, failing that, number.
// It remembers what it finds, since the runner asks again for every case.
func Lookup(user string) (Account, error) {
	known.Lock()
	defer known.Unlock()
	if account, ok := known.accounts[user]; ok {
		return account, nil
	}
	account, err := ask(user)
	if err == nil {
		if known.accounts == nil {
			known.accounts = map[string]Account{}
		}
		known.accounts[user], known.accounts[account.Name] = account, account
	}
	return account, err
}

func ask(user string) (Account, error) {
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
		// macOS numbers nobody -2.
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
