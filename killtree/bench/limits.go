package bench

import (
	"fmt"

	"github.com/atfrun/atfrun/killtree/internal/shapes"
)

// A limit is how many more processes, or how much more memory, the machine allows.
type limit struct {
	name   string
	left   int64
	memory bool // it counts bytes, not processes
}

type resourceLimits []limit

// checkFit refuses trees that would together take over half of what is left under
// any limit, so that other programs can still run.
func (limits resourceLimits) checkFit(trees ...shapes.Demand) error {
	var tasks, bytes int64
	for _, t := range trees {
		tasks += int64(t.Tasks)
		bytes += t.Memory
	}
	for _, l := range limits {
		switch {
		case l.memory && bytes > l.left/2:
			return fmt.Errorf("it needs about %d MiB, over half of the %d left under %s; choose a smaller size",
				bytes>>20, max(l.left, 0)>>20, l.name)
		case !l.memory && tasks > l.left/2:
			return fmt.Errorf("it needs about %d processes, over half of the %d left under %s; choose a smaller size or raise the limit",
				tasks, max(l.left, 0), l.name)
		}
	}
	return nil
}
