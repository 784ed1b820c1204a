// Package stress holds the tests of atfrun's promise as a whole: the real
// command, on Linux, against hard trees, its own death and a failing machine.
//
// The test process is a subreaper, so whatever outlives atfrun becomes its
// child, and is counted without trusting anything of atfrun's. The slow tests
// have the build tag "soak".
package stress
