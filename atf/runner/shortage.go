package runner

import (
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/resource"
)

// holdings returns the function that measures what the slot's present case holds.
func holdings(s *slot, workDir string) func(resource.Kind) int64 {
	supervisor, outputSize := s.supervisor, s.outputSize()
	return func(kind resource.Kind) int64 {
		// What cannot be read is not counted.
		switch kind {
		case resource.Processes:
			processes, _ := supervisor.Processes()
			return resource.Count(processes...)
		case resource.Memory:
			usage, _ := supervisor.Usage()
			return int64(usage.PeakMemory)
		case resource.Files:
			_, files := resource.DiskUsage(workDir)
			return files
		default:
			bytes, _ := resource.DiskUsage(workDir)
			return bytes + outputSize()
		}
	}
}

// recordShortages ends the claim, and tells in the result what ran out. If the verdict may be
// another case's fault, it sets Retried, which asks the schedule for an attempt alone.
//
// err is the attempt's error. If a shortage caused it, it becomes the case's outcome. But if no
// other slot was in use, then no case can run at all, and the error is returned.
func (r *Runner) recordShortages(claim *resource.Claim, result *model.Result, err error) error {
	if claim.Refused(err) && r.hasSupervisorsBut(result.Slot) {
		claim.Check(false)
		result.Outcome, result.Retried, err = notStartedOutcome(err), true, nil
	}
	// A skip or an expected failure is in doubt too: the wrong thing may have failed.
	inDoubt, isOwnDoing := result.Verdict != model.Passed, false
	for _, shortage := range claim.End() {
		if inDoubt || shortage.IsSuspect() {
			result.Warnings = append(result.Warnings, shortage.String())
		}
		result.Retried = result.Retried || inDoubt && (shortage.WasCrowded() || r.hasSupervisorsBut(result.Slot))
		isOwnDoing = isOwnDoing || shortage.IsOwnDoing()
	}
	// A second chance could hide a case that runs away only now and then.
	result.Retried = result.Retried && !isOwnDoing
	return err
}
