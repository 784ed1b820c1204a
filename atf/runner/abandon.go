package runner

import (
	"github.com/atfrun/atfrun/atf/internal/helper"
	"github.com/atfrun/atfrun/atf/runner/internal/jail"
	"github.com/atfrun/atfrun/atf/runner/internal/scratch"
)

// afterRunnerDeath returns the command with which a supervisor clears up a slot
// if the runner dies.
func afterRunnerDeath(mode helper.Mode, slot *scratch.Slot) []string {
	argv, err := helper.Argv(mode)
	if err != nil {
		return nil // the next run sweeps up
	}
	return append(argv, slot.Path())
}

// removeJailMain is the helper that removes the jail of the slot in args.
func removeJailMain(args []string) int {
	if len(args) != 1 || jail.RemoveOfSlot(args[0]) != nil {
		return 1
	}
	return 0
}

// removeSlotMain also removes the slot's files. If the jail cannot be removed
// they stay, so that the next run finds the jail through them.
func removeSlotMain(args []string) int {
	status := removeJailMain(args)
	if status == 0 {
		scratch.Abandon(args[0])
	}
	return status
}
