// Package model is the plain data that suites, the runner and reports share:
// programs, cases, metadata, results and the events of a run.
//
// Nothing here touches a file or a process. The JSON form of these types is
// the stored form of a run, so a field is never renamed or given a new meaning.
package model
