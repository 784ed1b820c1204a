//go:build unix

package killtree

import (
	"io"
	"os"
	"os/exec"
	"time"

	"golang.org/x/sys/unix"
)

// holdTerminals keeps open the terminals that cmd writes to. After release, each is closed
// once its output has been read. FreeBSD and NetBSD drop the unread output of a pty if the
// last to close it is a process that is being killed.
//
// A session's own terminal is left alone. The BSDs revoke it when the leader exits, and
// FreeBSD waits for the reader first only if the leader is the last to close it.
func holdTerminals(cmd *exec.Cmd) (release func()) {
	var held []int
	for _, stream := range []io.Writer{cmd.Stdout, cmd.Stderr} {
		file, _ := stream.(*os.File)
		if file == nil || cmd.SysProcAttr != nil && cmd.SysProcAttr.Setsid {
			continue
		}
		if info, err := file.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
			if fd, err := duplicate(file); err == nil {
				held = append(held, int(fd))
			}
		}
	}
	return func() {
		for _, fd := range held {
			// tcdrain would stop a caller that is in the terminal's background.
			for hasUnreadOutput(fd) {
				time.Sleep(maxPollInterval)
			}
			unix.Close(fd)
		}
	}
}

func hasUnreadOutput(terminal int) bool {
	unread, err := unix.IoctlGetInt(terminal, unix.TIOCOUTQ)
	return err == nil && unread != 0
}
