// Package killtree starts a command so that all it spawns can be ended later,
// and tells what that was.
//
// Most programs want [Run] or [Output], in place of the methods of [os/exec.Cmd]:
//
//	func main() {
//		killtree.Init()
//		...
//		err := killtree.Run(exec.CommandContext(ctx, "make", "check"))
//
// The command's exit or the context's end then ends the whole tree, not just its
// root. The call returns when the tree is seen to be gone, so that its files, locks
// and ports are free, or after a few seconds with each survivor and the cause.
// [Options] add a grace period and a report. [Start] is for a caller that has
// something to do while the command runs.
//
// The [Strategy] is chosen before the start, since a process that has already
// forked cannot be contained, and each says what escapes it. [Auto] takes the
// strongest that works. On Unix that needs one call to [Init] at the top of
// main, which lets the program act as its own supervisor process; the tree is
// then also ended if the program dies, even of SIGKILL.
//
// [Kill] ends a tree that something else started. A [Supervisor] runs command
// after command at little cost, as a test runner does.
//
// The package takes no exit status from the program's other children, and
// changes no process-wide state unless [AdoptOrphans] is called.
package killtree
