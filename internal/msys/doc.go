// Package msys has the rules for dealing with MSYS programs, such as the sh, sed and
// grep of Git for Windows, and with those of Cygwin, from which MSYS descends.
//
// They are Windows programs that act as if they ran on Unix, and three of their habits
// concern a native program that starts one or is started by one:
//
//   - They split a command line by their own rules, and expand patterns in it. See [Prepare].
//   - They rewrite whatever looks like a Unix path in the arguments of a native program.
//     See [Verbatim].
//   - The first of them to start decides where /tmp is for all. See [Anchors].
//
// Only Windows has a use for this package, but all that needs no system call is built
// and tested everywhere.
package msys
