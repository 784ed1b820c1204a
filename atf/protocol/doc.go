// Package protocol knows how each kind of test program is listed, invoked and
// judged: ATF, plain, TAP, GoogleTest, Go test binaries and the tests of a CMake build.
//
// It starts no process. A runner asks for an [Invocation], runs it under
// whatever isolation it likes, and brings back how it ended and what it wrote:
//
//	Lister.Invocation  →  Lister.Read, until Lister.Done
//	CheckRequirements
//	BodyInvocation     →  Judge
//	CleanupInvocation  →  JudgeCleanup
//
// Reasons are worded as kyua 0.13 words them, or as atf-run does for a program
// of the [model.ATFRun] dialect, because people's scripts match on them.
// Whatever a program writes is read in bounded memory, and nothing that it can
// write is an error here: it is a verdict.
package protocol
