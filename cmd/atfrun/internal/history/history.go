// Package history keeps the user's runs, and reads them to choose the cases to rerun, to
// balance shards and to start the longest cases first.
package history

import (
	"iter"
	"slices"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/resultsfile"
	"github.com/atfrun/atfrun/report"
)

// Open reads stored runs as one. Each is a directory, or the file that "kyua
// test -r" makes. Call release when the run is no longer needed.
func Open(paths []string) (run *report.Run, release func(), err error) {
	var (
		dirs     []string
		releases []func()
	)
	release = func() {
		for _, one := range slices.Backward(releases) {
			one()
		}
	}
	for _, path := range paths {
		dir, one, err := resultsfile.Unpack(path)
		if err != nil {
			release()
			return nil, nil, err
		}
		dirs, releases = append(dirs, dir), append(releases, one)
	}
	if run, err = report.Open(dirs...); err != nil {
		release()
		return nil, nil, err
	}
	// The run has its files open, so the copies can go now, and a death by SIGPIPE or
	// Ctrl-C leaves none. Windows removes an open file only at the second try.
	release()
	releases = append(releases, func() { _ = run.Close() }) // it was only read
	return run, release, nil
}

// ToRerun returns the cases that were last seen to fail, or that a run was
// stopped before it reached. runs holds the directories of each run, newest
// first. The newest run that knows a case decides, so after one case has been
// run again, the earlier failures of the others are still returned.
func ToRerun(cases []model.Case, runs [][]string) ([]model.Case, error) {
	wanted := make(map[model.CaseID]bool, len(cases))
	undecided := slices.Clone(cases)
	for _, dirs := range runs {
		if len(undecided) == 0 {
			break
		}
		bad, err := badCases(dirs)
		if err != nil {
			return nil, err
		}
		withBadSubtest := parentsOfBadSubtests(bad)
		undecided = slices.DeleteFunc(undecided, func(c model.Case) bool {
			isBad, known := bad[c.ID()]
			if c.Program.Interface == model.GoTest {
				isBad = isBad || withBadSubtest[c.ID()]
				for parent := range parentsOf(c.ID()) { // a subtest was run with each of them
					wasBad, ran := bad[parent]
					isBad, known = isBad || wasBad, known || ran
				}
			}
			// Every case of a program that could not be listed is still to run.
			wanted[c.ID()] = isBad || bad[model.CaseID{Program: c.Program.ID, Name: model.ListingCase}]
			return known || wanted[c.ID()]
		})
	}
	// A program that cannot be listed now may hide a case that failed.
	return slices.DeleteFunc(cases, func(c model.Case) bool { return !wanted[c.ID()] && c.ListFailure == nil }), nil
}

// parentsOfBadSubtests returns the parents of the Go subtests that went badly when run alone.
func parentsOfBadSubtests(bad map[model.CaseID]bool) map[model.CaseID]bool {
	tests := make(map[model.CaseID]bool)
	for id, isBad := range bad {
		for parent := range parentsOf(id) {
			tests[parent] = tests[parent] || isBad
		}
	}
	return tests
}

// parentsOf yields TestA and TestA/b for the Go subtest TestA/b/c.
func parentsOf(id model.CaseID) iter.Seq[model.CaseID] {
	return func(yield func(model.CaseID) bool) {
		for i, r := range id.Name {
			if r == '/' && !yield(model.CaseID{Program: id.Program, Name: id.Name[:i]}) {
				return
			}
		}
	}
}

// badCases maps each case of a run to whether it had a bad verdict or was never run.
func badCases(dirs []string) (map[model.CaseID]bool, error) {
	run, release, err := Open(dirs)
	if err != nil {
		return nil, err
	}
	defer release()
	bad := make(map[model.CaseID]bool)
	for id := range run.Timings() {
		bad[id] = false
	}
	for _, id := range slices.Concat(run.Failed(), run.NotRun()) {
		bad[id] = true
	}
	return bad, nil
}

// Timings returns how long each case took in the runs stored in dirs.
func Timings(dirs []string) (map[model.CaseID]time.Duration, error) {
	if len(dirs) == 0 {
		return nil, nil
	}
	run, release, err := Open(dirs)
	if err != nil {
		return nil, err
	}
	defer release()
	return run.Timings(), nil
}
