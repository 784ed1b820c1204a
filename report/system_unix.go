//go:build unix

package report

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

func stateDir() (string, error) {
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}

// enableEscapes reports whether a terminal obeys escape sequences.
func enableEscapes(*os.File) bool { return os.Getenv("TERM") != "dumb" }

// inBackground reports whether another job, such as the shell, has the terminal.
func inBackground(terminal *os.File) bool {
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	// The kernel fills only 32 bits of the int. Which half depends on the byte order.
	return err == nil && foreground != own && int64(foreground)>>32 != int64(own)
}
