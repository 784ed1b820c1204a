package protocol_test

import (
	"fmt"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
)

// A runner would start the program at each step; here its answers are made up.
func Example() {
	program := &model.Program{ID: "t_sort", Path: "/tests/t_sort", Variables: map[string]string{"size": "10"}}

	list, _ := protocol.ListInvocation(program)
	fmt.Println(list.Args)
	stdout := strings.NewReader("Content-Type: application/X-atf-tp; version=\"1\"\n\nident: stable\n")
	cases, _ := protocol.Cases(program, protocol.Ending{}, stdout, model.Output{})

	fmt.Println(protocol.BodyInvocation(cases[0], "/tmp/result").Args)
	outcome := protocol.Judge(cases[0], protocol.Evidence{
		Ending: protocol.Ending{Exit: model.Exit{Signal: 11}},
		Result: []byte("passed\n"),
	})
	fmt.Printf("%s: %s\n", outcome.Verdict, outcome.Reason)
	// Output:
	// [-vsize=10 -l]
	// [-vsize=10 -r/tmp/result stable]
	// broken: Passed test case should have reported success but received signal 11
}
