package report

import (
	"os"

	"golang.org/x/sys/windows"
)

// stateDir is %LocalAppData%.
func stateDir() (string, error) { return os.UserCacheDir() }

// enableEscapes makes a console obey escape sequences, and reports whether it does.
func enableEscapes(terminal *os.File) bool {
	var mode uint32
	console := windows.Handle(terminal.Fd())
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

func inBackground(*os.File) bool { return false }
