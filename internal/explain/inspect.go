package explain

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/waits"
	"github.com/atfrun/atfrun/killtree"
)

const (
	// inspectionLimit is for all runs of the user's command on one tree.
	inspectionLimit = 30 * time.Second
	// maxInspected is how many processes the command is run for.
	maxInspected = 32
)

// inspect runs the user's command on each process but the repeats. The tree runs meanwhile, since a
// command such as jstack needs the process to answer, unless it could fill the machine in that time.
func inspect(ctx context.Context, tree Tree, hang *model.Hang, repeats waits.Repeats, options Options) (warnings []string) {
	if len(options.OnTimeout) == 0 {
		return nil
	}
	if mustNotRunOn(hang, options) {
		defer options.Tools.Clock.BlockPause()()
		_ = tree.Pause() // the kill reports what it missed
	}
	processes := hang.Tree.Processes
	ctx, cancel := context.WithTimeout(ctx, options.Tools.scale(inspectionLimit))
	defer cancel()
	for i, runs := 0, 0; i < len(processes) && runs < maxInspected && ctx.Err() == nil; i++ {
		if repeats.Has(processes[i].PID) {
			continue
		}
		runs++
		argv := inspectionArgv(options.OnTimeout, processes[i])
		var err error
		if processes[i].Inspection, err = options.Tools.Run(ctx, killtree.Command(context.Background(), argv[0], argv[1:]...)); err != nil {
			warnings = append(warnings, err.Error())
		}
	}
	return warnings
}

func inspectionArgv(template []string, p model.Process) []string {
	pid := strconv.Itoa(p.PID)
	replacer := strings.NewReplacer("{pid}", pid, "{exe}", p.Exe)
	var argv []string
	for _, word := range template {
		argv = append(argv, replacer.Replace(word))
	}
	if !slices.ContainsFunc(template, func(word string) bool { return strings.Contains(word, "{pid}") }) {
		argv = append(argv, pid)
	}
	return argv
}
