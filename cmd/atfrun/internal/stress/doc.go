// Package stress holds the end-to-end tests that atfrun leaves no process behind.
// They run the real command, on Linux, FreeBSD and NetBSD, against hard trees, its
// own death and a failing machine.
//
// Whatever outlives atfrun is counted without trusting anything of atfrun's. On
// Linux and FreeBSD the test process is a reaper, so a survivor becomes its child.
// On NetBSD a survivor has inherited the test's name for core files. The slow tests
// have the build tag "soak", and flags that suit them to a slow machine:
//
//	go test -tags soak . -run TestSoak -cases 500 -jobs 4
//	go test -tags soak . -run TestSIGKILL -kills 20 -within 8s
package stress
