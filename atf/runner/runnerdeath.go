package runner

import (
	"github.com/atfrun/atfrun/atf/internal/helper"
	"github.com/atfrun/atfrun/atf/runner/internal/jail"
	"github.com/atfrun/atfrun/atf/runner/internal/scratch"
)

// argvOnRunnerDeath returns the command with which a supervisor clears up a slot
// if the runner dies.
func argvOnRunnerDeath(mode helper.Mode, slot *scratch.Slot) []string {
	argv, err := helper.Argv(mode)
	if err != nil {
		return nil // the next run removes the slot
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

// removeSlotMain is the helper that removes a slot's jail and then its files. If the
// jail cannot be removed the files stay, so that the next run finds the jail through
// them.
func removeSlotMain(args []string) int {
	status := removeJailMain(args)
	if status == 0 {
		scratch.Abandon(args[0])
	}
	return status
}
