// Package atf is for writing test programs in Go.
//
// A test program is an ordinary main package that hands its cases to [Main]:
//
//	func main() {
//		atf.Main(atf.Case{
//			Name: "sorts",
//			Body: func(t *atf.T) {
//				cmd := exec.Command("sort")
//				cmd.Stdin = strings.NewReader("b\na\n")
//				t.Check(cmd, atf.Want{Stdout: atf.Equals("a\nb\n")})
//			},
//		})
//	}
//
// It speaks the ATF protocol, so atfrun and kyua both run it. Unlike with package testing,
// each case gets its own process, work directory and deadline, and so may exit, crash,
// hang or change the state of its process. Otherwise [T] follows the methods of testing.T.
//
// A panic in a body fails the case; one in another goroutine breaks it. The methods
// ExpectExit, ExpectSignal, ExpectDeath and ExpectTimeout never hide a failure: one before
// or after the call fails the case at once. ExpectFail does not excuse a panic.
//
// A case's properties are fixed before the command line is read, so they cannot depend
// on configuration variables.
//
// The package depends only on the standard library.
package atf
