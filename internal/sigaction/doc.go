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
// On Windows there is nothing to restore.
package sigaction
