//go:build unix

package attach

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/atfrun/atfrun/atf/internal/account"
)

// openFlags keep a FIFO or a terminal harmless, should one be swapped in.
const openFlags = os.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOCTTY

// checkOrigin refuses a file that the case may have linked to, but did not make.
func checkOrigin(_ *os.File, info fs.FileInfo, owner *account.Account) error {
	switch stat := info.Sys().(*syscall.Stat_t); {
	case stat.Nlink > 1:
		return errHardLink
	case owner != nil && stat.Uid != owner.UID:
		return errors.New("it belongs to another user")
	}
	return nil
}
