package report

import (
	"fmt"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/journal"
)

// NewPlanCheck returns a function to call with each program's selected cases as they
// are listed. It fails as soon as all that it has been given cannot be stored in that
// many runs, such as the shards of a suite. A [Journal] would refuse them only after
// the whole suite is in memory.
func NewPlanCheck(runs int) func([]model.Case) error {
	var size journal.PlanSize
	return func(cases []model.Case) error {
		for _, c := range cases {
			size.Add(c.ID())
		}
		if err := size.Check(runs); err != nil {
			return fmt.Errorf("too many cases are selected: %w; select fewer, or divide the run with --shard", err)
		}
		return nil
	}
}
