// Package plansize bounds the plan of a stored run, which names all its cases in one line of JSON.
package plansize

import (
	"fmt"

	"github.com/atfrun/atfrun/atf/model"
)

const (
	// MaxBytes is the most that the line may take, at some 60 bytes a case.
	MaxBytes = 64 << 20
	// MaxValues is the most JSON values that the line may hold.
	MaxValues = 3_100_000

	valuesPerCase = 3
	maxCases      = MaxValues / valuesPerCase
)

// NewCheck returns a function to call with each program's selected cases as they are
// listed. It fails as soon as all that it has been given cannot be stored in that many
// runs, such as the shards of a suite, however they are divided. The journal would refuse
// them only after the whole suite is in memory.
func NewCheck(runs int) func([]model.Case) error {
	const tooMany = "too many cases are selected: a run holds at most %d %s; select fewer, or divide the run with --shard"
	plans := int64(max(runs, 1))
	var count, bytes int64
	return func(cases []model.Case) error {
		for _, c := range cases {
			id := c.ID()
			count++
			bytes += int64(len(`{"program":"","name":""},`) + len(id.Program) + len(id.Name))
		}
		switch {
		case count/plans > maxCases:
			return fmt.Errorf(tooMany, maxCases, "cases")
		case bytes/plans > MaxBytes:
			return fmt.Errorf(tooMany, MaxBytes>>20, "MiB of their names")
		}
		return nil
	}
}
