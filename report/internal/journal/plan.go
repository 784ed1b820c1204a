package journal

import (
	"fmt"

	"github.com/atfrun/atfrun/atf/model"
)

// A PlanSize adds up the least that cases take in the line of a plan.
type PlanSize struct{ cases, bytes int64 }

// Add counts a case.
func (p *PlanSize) Add(id model.CaseID) {
	p.cases++
	p.bytes += int64(len(`{"program":"","name":""},`) + len(id.Program) + len(id.Name))
}

// Check returns an error if the cases cannot fit in that many plans, however they are divided.
func (p *PlanSize) Check(plans int) error {
	n := int64(max(plans, 1))
	switch {
	case p.cases/n > maxPlanValues/valuesPerCase:
		return fmt.Errorf("a run holds at most %d cases", maxPlanValues/valuesPerCase)
	case p.bytes/n > maxLine:
		return fmt.Errorf("a run holds at most %d MiB of their names", maxLine>>20)
	}
	return nil
}
