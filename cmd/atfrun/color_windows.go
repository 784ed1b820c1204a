package main

import (
	"os"

	"golang.org/x/sys/windows"
)

// showsColor asks the console to act on escape sequences, which old ones refuse.
func showsColor(out *os.File) bool {
	console := windows.Handle(out.Fd())
	var mode uint32
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
