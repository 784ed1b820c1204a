// Package sigaction gives a Go program the signal actions that a C program has.
//
// Before main, Go's runtime installs a handler for nearly every signal, even one that
// the caller ignores. That handler drops SIGUSR1 and answers SIGQUIT with a stack dump,
// and every child gets the default action. Package os/signal can neither undo this nor
// tell what was there before, except for SIGHUP and SIGINT.
//
// One behaviour of the runtime's helps: if its handler is called for a signal that
// [signal.Ignore] has taken from it, it does what that signal did at the start.
//
// So the command of "atfrun exec" inherits its caller's signals only this far, and in
// doubt gets the default action:
//
//   - SIGHUP and SIGINT stay ignored, but not blocked.
//   - The signals of job control stay ignored and blocked.
//   - SIGPIPE, SIGUSR1, SIGUSR2 and SIGALRM stay blocked, and except on macOS ignored.
//   - SIGTERM and SIGQUIT stay ignored except on macOS, but not blocked. On FreeBSD,
//     SIGQUIT stays ignored only together with SIGINT.
//   - The signals of faults, SIGABRT, SIGCHLD, SIGURG and SIGPROF stay neither.
//   - The rest stay blocked, except Linux's SIGRTMIN. They stay ignored if they are fatal
//     by default and atfrun's parent ignores them too, as a script does; not on macOS.
//
// Under the name timeout, the signals that GNU timeout catches get their default action.
// A fault's signal that is sent by sigqueue still causes the runtime's stack dump.
//
// On Windows there is nothing to restore.
package sigaction
