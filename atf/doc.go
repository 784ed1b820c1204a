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
// It speaks the ATF protocol, so atfrun and kyua both run it. Each case gets a
// process, a work directory and a deadline of its own, and so may exit, crash,
// hang or change whatever a process can. That is what it offers over package
// testing, whose methods [T] otherwise follows.
//
// The package depends only on the standard library.
package atf
