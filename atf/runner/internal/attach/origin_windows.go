package attach

import (
	"io/fs"
	"os"
	"syscall"

	"github.com/atfrun/atfrun/atf/internal/account"
)

const openFlags = os.O_RDONLY

// checkOrigin refuses a file that the case may have linked to, but did not make.
func checkOrigin(file *os.File, _ fs.FileInfo, _ *account.Account) error {
	var info syscall.ByHandleFileInformation
	if err := syscall.GetFileInformationByHandle(syscall.Handle(file.Fd()), &info); err != nil {
		return &fs.PathError{Op: "stat", Path: file.Name(), Err: err}
	}
	if info.NumberOfLinks > 1 {
		return errHardLink
	}
	return nil
}
