package probe

import (
	"errors"
	"io"
)

func pipeHeldOpen() experiment {
	const (
		blocks outcome = "no, it stays open"
		ends   outcome = "yes, it ends"
	)
	killAndRead := func(inherits bool) func(*lab) outcome {
		return func(l *lab) outcome {
			output := l.newPipe(func(r io.Reader) {
				_, _ = io.Copy(io.Discard, r)
				l.log.note("pipe", "is at its end")
			})
			l.stderr = output.write
			child := l.start(plan{Name: "child", Child: &plan{Name: "grandchild", Place: ownSession, NoStderr: !inherits}})
			output.write.Close()
			grandchild := l.descendant("grandchild")
			l.kill(child)
			if !inherits && l.waitUntil(eventTimeout, output.hasEnded) || l.watchFor("an end of file", output.hasEnded) {
				return ends
			}
			l.kill(grandchild)
			if !l.waitUntil(eventTimeout, output.hasEnded) {
				l.fail(errors.New("something other than the grandchild holds the pipe"))
			}
			return blocks
		}
	}
	return experiment{
		name:        "pipe-held-open",
		question:    "Does a killed child's output pipe reach its end while an escaped grandchild has it?",
		trial:       killAndRead(true),
		controlText: "The pipe ends if the grandchild did not inherit it.",
		control:     killAndRead(false),
		controlWant: ends,
		meanings: map[outcome]string{
			blocks: "A runner that reads output to its end hangs for as long as any escaped process lives. Capture to files, or bound the read.",
			ends:   "The reader is released when the child dies, so an escaped process cannot hang it.",
		},
	}
}
