// Package driver runs a whole suite: settings go in, and events come out. It is
// what "atfrun test" does, without the command line, the signals and the output.
//
// [Run] does it all in one call. A program that has something to do between the
// steps calls [Load], which reads the suite, then [New], then [Driver.List] or
// [Driver.Run]. Package report turns the events into stored runs and documents.
//
// A case that fails, hangs or leaks is a result, and no error. To learn whether
// a run was good, give its events to a report.Tally.
//
// The program must call [Init] first.
package driver
