// Package runner runs test cases in isolation and under deadlines, and ensures that
// when a case is over, everything it started is gone.
//
// Each job slot has a [killtree.Supervisor]. A case gets a new work directory, a
// cleaned environment and a session of its own; its output goes to files, so that
// nothing it leaves behind can hold up the run. Progress is reported as
// [model.Event] values, and the runner prints nothing itself.
//
// A case that fails, hangs or leaks is a result. An error means that the runner
// could not do its own job.
package runner
