// Package stress holds the tests of atfrun's promise as a whole: the real
// command, on Linux, FreeBSD and NetBSD, against hard trees, its own death and a
// failing machine.
//
// Whatever outlives atfrun is counted without trusting anything of atfrun's. On
// Linux and FreeBSD the test process is a reaper, so it becomes its child. On
// NetBSD it has inherited the test's name for core files. The slow tests have
// the build tag "soak", and flags that suit them to a slow machine:
//
//	go test -tags soak . -run TestSoak -cases 500 -jobs 4
//	go test -tags soak . -run TestSIGKILL -kills 20 -within 8s
package stress
