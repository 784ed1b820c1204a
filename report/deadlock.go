package report

import (
	"fmt"
	"slices"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// deadlockLines draws each deadlock of a hang, with one line for each step.
func deadlockLines(hang *model.Hang, limits textLimits) []line {
	var lines []line
	for i, deadlock := range hang.Deadlocks {
		if len(lines) >= limits.lines {
			return append(lines, line{{faint, "[" + text.Count(len(hang.Deadlocks)-i, "more deadlock") + "]"}})
		}
		lines = append(lines, line{{bad, "deadlock:"}, {plain, " " + deadlockTitle(deadlock)}})
		for j, step := range deadlock.Steps {
			if left := len(deadlock.Steps) - j; j == limits.lines {
				lines = append(lines, line{{bad, stepMargin(deadlock, len(deadlock.Steps)-1)}, {faint, fmt.Sprintf("[%d more]", left)}})
				break
			}
			var p model.Process
			if at := slices.IndexFunc(hang.Tree.Processes, func(p model.Process) bool { return p.PID == step.PID }); at >= 0 {
				p = hang.Tree.Processes[at]
			}
			words := fmt.Sprintf(" (%s) %sis %s", nameOf(&p), threadsOf(step.Wait), waitWords(step.Wait, p.Dir))
			lines = append(lines, line{{bad, stepMargin(deadlock, j)}, {info, fmt.Sprint(step.PID)}, {plain, limits.clip(text.Line(words))}})
		}
	}
	return lines
}

func deadlockTitle(deadlock model.Deadlock) string {
	title := choose(len(deadlock.Steps) == 1, "this waits for itself", "each of these waits for the next")
	switch deadlock.Kind {
	case model.DeadlockFIFOOpen:
		return "each of these waits for a FIFO to be opened, and no process of the tree can run to open it"
	case model.DeadlockFIFOCycle:
		return title + ", and no process of the tree can run to open the FIFO"
	}
	return title
}

func stepMargin(deadlock model.Deadlock, step int) string {
	switch last := len(deadlock.Steps) - 1; {
	case last == 0 || deadlock.Kind == model.DeadlockFIFOOpen:
		return "  • "
	case step == 0:
		return "  ┌─► "
	case step == last:
		return "  └── "
	}
	return "  │   "
}
