package runner

import (
	"os"

	"github.com/atfrun/atfrun/atf/runner/internal/jail"
	"github.com/atfrun/atfrun/atf/runner/internal/scratch"
)

// One of these flags, and a slot's directory, are the arguments with which a
// supervisor runs this program again when the runner has died.
const (
	abandonFlag     = "--atfrun-abandon-slot"
	abandonJailFlag = "--atfrun-abandon-jail"
)

func epilogue(flag string, slot *scratch.Slot) []string {
	self, err := os.Executable()
	if err != nil {
		return nil // the next run sweeps up
	}
	return []string{self, flag, slot.Path()}
}

// runEpilogue never returns if the arguments are those of an epilogue.
func runEpilogue(args []string) {
	if len(args) != 3 || args[1] != abandonFlag && args[1] != abandonJailFlag {
		return
	}
	// Nobody is left to tell of a jail that stays. Its directory then stays too,
	// which leads the next run to it.
	if slot := args[2]; jail.RemoveOfSlot(slot) == nil && args[1] == abandonFlag {
		scratch.Abandon(slot)
	}
	os.Exit(0)
}
